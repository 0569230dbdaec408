import type { LifecycleHandler } from "../../../api/generated/core-v1.ts";
import { sleep } from "../../../clock/clock.ts";
import { execute, fetchStatus, type Target } from "./checks.ts";

/** Runs a postStart or preStop hook for as long as it takes, and throws if it fails. Any HTTP answer is a success. */
export async function runHook(target: Target, handler: LifecycleHandler, signal: AbortSignal): Promise<void> {
  if (handler.tcpSocket) throw new Error("a hook cannot be a tcpSocket: use exec, httpGet or sleep");
  if (handler.sleep) await sleep(target.clock, handler.sleep.seconds * 1000, signal);
  if (handler.httpGet) await fetchStatus(target, handler.httpGet, "kube-lifecycle", signal);
  const outcome = handler.exec && (await execute(target, handler.exec.command ?? [], 0, signal));
  if (outcome !== undefined && outcome.result !== "success") throw new Error(outcome.message);
}
