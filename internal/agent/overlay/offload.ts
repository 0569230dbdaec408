import type { Logger } from "../../log/logger.ts";
import { findProgram, run } from "../../process/run.ts";
import { TUNNEL_LINK } from "./plan.ts";

const TIMEOUT_MS = 30_000;

/**
 * Some drivers spoil the checksum of a packet inside VXLAN, and a new link leaves it to them. Returns what sets the
 * tunnel right, which is to be called whenever it may have been made. Most hosts work without, so a failure is a warning.
 */
export function offloadSetter(isOn: boolean, log: Logger): (signal: AbortSignal) => Promise<void> {
  let hasWarned = false;
  return async (signal) => {
    if (isOn && findProgram("ethtool") === undefined) return;
    try {
      const args = ["--offload", TUNNEL_LINK, "tx-checksum-ip-generic", isOn ? "on" : "off"];
      await run("ethtool", args, { signal, timeoutMs: TIMEOUT_MS });
      hasWarned = false;
    } catch (error) {
      if (!hasWarned && !signal.aborted) log.warn("cannot set the tunnel's checksum offload with ethtool", { error });
      hasWarned = true;
    }
  };
}
