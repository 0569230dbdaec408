import { cidrContains, parseCidr, parseIp } from "../../../net/ip.ts";
import type { Sandbox } from "./state.ts";

/**
 * A Node that is made anew may get another range, and its old one go to another node. A sandbox with an address from
 * the old is then as good as dead. One that another CNI has numbered never was in the node's range, and is left alone.
 */
export function judgeRange(sandbox: Sandbox, podRanges: readonly string[]): Sandbox {
  const { state, ips, madeInRanges = [] } = sandbox;
  if (state !== "ready" || podRanges.length === 0 || madeInRanges.join() === podRanges.join()) return sandbox;
  const isStranded = ips.some((ip) => isIn(madeInRanges, ip) && !isIn(podRanges, ip));
  return isStranded ? { ...sandbox, state: "dead" } : sandbox;
}

function isIn(ranges: readonly string[], address: string): boolean {
  const ip = parseIp(address);
  return ranges.map(parseCidr).some((range) => range !== undefined && ip !== undefined && cidrContains(range, ip));
}
