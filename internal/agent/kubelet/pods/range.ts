import { holdsAddress, parseCidr } from "../../../net/ip.ts";
import type { Sandbox } from "./state.ts";

/**
 * A Node that is made anew may get another range, and its old one go to another node. A sandbox with an address from
 * the old is then as good as dead. One that another CNI has numbered never was in the node's range, and is left alone.
 */
export function judgeRange(sandbox: Sandbox, podRanges: readonly string[]): Sandbox {
  const { state, ips, madeInRanges = podRanges } = sandbox;
  if (state !== "ready" || podRanges.length === 0 || madeInRanges.join() === podRanges.join()) return sandbox;
  // Before the node knows its range, the runtime numbers pods by the file that an earlier run has left.
  const wasOurs = (ip: string): boolean => madeInRanges.length === 0 || isIn(madeInRanges, ip);
  const isStranded = ips.some((ip) => wasOurs(ip) && !isIn(podRanges, ip));
  return isStranded ? { ...sandbox, state: "dead" } : sandbox;
}

function isIn(ranges: readonly string[], address: string): boolean {
  return ranges.map(parseCidr).some((range) => range !== undefined && holdsAddress(range, address));
}
