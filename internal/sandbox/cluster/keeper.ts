import { spawn } from "node:child_process";
import { once } from "node:events";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import type { OpenArchive } from "./nodes.ts";
import type { SandboxRecord } from "./records.ts";
import { Sandbox } from "./sandbox.ts";
import type { SandboxSpec } from "./spec.ts";

type Outcome = { record: SandboxRecord } | { failure: string };

/** Starts the process that holds a sandbox until it is deleted, and resolves when that is ready. */
export async function startKeeper(spec: SandboxSpec, signal: AbortSignal): Promise<SandboxRecord> {
  signal.throwIfAborted();
  // It has none of our output, since a CI step lasts until that is closed.
  const keeper = spawn(process.execPath, ["sandbox", "keep"], {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    detached: true,
    cwd: "/",
  });
  keeper.send(spec);
  signal.addEventListener("abort", () => keeper.kill());
  const outcome = await new Promise<Outcome | undefined>((resolve) => {
    keeper.once("message", (message) => resolve(message as Outcome)).once("disconnect", () => resolve(undefined));
  });
  signal.throwIfAborted();
  if (outcome === undefined) throw new OperatorError("the sandbox's keeper was killed", { fix: "run this again" });
  if ("record" in outcome) return outcome.record;
  const at = outcome.failure.lastIndexOf("\n  fix: ");
  if (at < 0) throw new OperatorError(outcome.failure, { fix: 'see what "sudo proa check-config" finds' });
  throw new OperatorError(outcome.failure.slice(0, at), { fix: outcome.failure.slice(at).replace("\n  fix: ", "") });
}

export async function runKeeper(openArchive: OpenArchive): Promise<void> {
  const stop = new AbortController();
  const abort = (): void =>
    stop.abort(new OperatorError("the sandbox was deleted as it started", { fix: "create it again" }));
  // Nobody would know of a sandbox whose maker has gone before it was ready.
  process.on("SIGTERM", abort).on("SIGINT", abort).on("disconnect", abort);
  const [spec] = await once(process, "message", { signal: stop.signal });
  const report = (outcome: Outcome) => new Promise((done) => process.send?.(outcome, done));
  try {
    await using sandbox = await Sandbox.open(spec, openArchive, stop.signal);
    process.off("disconnect", abort);
    await report({ record: sandbox.record });
    await untilAborted(stop.signal);
  } catch (error) {
    await report({ failure: messageOf(error) });
  }
}
