import { spawn } from "node:child_process";
import { chmodSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Backoff, backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import { explainWriteError } from "../../errors/explain.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { isGrpcError } from "../../grpc/error.ts";
import type { VersionResponse } from "../../grpc/generated/cri.ts";
import { BoundedLog } from "./bounded-log.ts";
import { linkCniPlugins } from "./cni-plugins.ts";
import { type Configured, type ConfigureOptions, configureContainerd } from "./config/configure.ts";
import type { Cri } from "./cri.ts";
import { CONTAINERD_SOCKET, CONTAINERD_STATE, containerdLogPath, containerdRoot } from "./paths.ts";
import { CONTAINERD_ARGUMENTS, claimContainerd, isListening, STOP_GRACE_MS, stopSurvivors } from "./takeover.ts";

export interface ContainerdOptions extends ConfigureOptions {
  clock: Clock;
}

export interface Containerd extends Configured, AsyncDisposable {
  /** Rejects if this first run ends sooner: a containerd that cannot start at all is for the operator to mend. */
  untilServing(cri: Cri, signal: AbortSignal): Promise<VersionResponse>;
}

const RESTART_BACKOFF: Backoff = { initialMs: 100, maxMs: 30_000 };
const STABLE_AFTER_MS = 60_000;
const MAX_LOG_BYTES = 10 * 1024 * 1024;

/** Starts containerd, and starts it again whenever it dies. It does not wait for it to serve. */
export async function openContainerd(options: ContainerdOptions, signal: AbortSignal): Promise<Containerd> {
  const { dataDirectory, clock, log } = options;
  await using stack = new AsyncDisposableStack();
  mkdirSync(CONTAINERD_STATE, { recursive: true });
  // Whatever the umask: the root of a pod with its own user namespace must get through to its files.
  for (const directory of [dirname(CONTAINERD_STATE), CONTAINERD_STATE]) chmodSync(directory, 0o711);
  stack.use(await claimContainerd());
  await stopSurvivors(clock, log, signal);
  const root = containerdRoot(dataDirectory);
  try {
    mkdirSync(root, { recursive: true, mode: 0o711 });
  } catch (cause) {
    throw explainWriteError(cause, `containerd's directory ${root}`, "--data-dir");
  }
  const configured = await configureContainerd(options, signal);
  stack.use(linkCniPlugins(log));
  const output = stack.use(new BoundedLog(containerdLogPath(dataDirectory), MAX_LOG_BYTES));

  const closing = new AbortController();
  const start = (): Promise<Ending> => runOnce(options, configured.environment, output, closing.signal);
  const firstRun = start();
  const supervising = supervise(firstRun, start, options, closing.signal);
  stack.defer(() => {
    closing.abort();
    return supervising;
  });
  const opened = stack.move();
  return {
    ...configured,
    untilServing: (cri, signal) => untilServing(cri, firstRun, options, signal),
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}

interface Ending {
  how: string;
  lastLine: string;
}

function runOnce(
  { programs, clock }: ContainerdOptions,
  env: NodeJS.ProcessEnv,
  output: BoundedLog,
  stop: AbortSignal,
): Promise<Ending> {
  return new Promise((resolve) => {
    // Detached, so that Ctrl-C reaches us alone and we stop it last.
    const child = spawn(programs.containerd, CONTAINERD_ARGUMENTS, {
      env,
      cwd: "/",
      detached: true,
      stdio: ["ignore", "ignore", "pipe"],
    });
    let tail = "";
    let cancelKill: (() => void) | undefined;
    const terminate = (): void => {
      child.kill("SIGTERM");
      cancelKill = clock.after(STOP_GRACE_MS, () => child.kill("SIGKILL"));
    };
    const end = (how: string): void => {
      cancelKill?.();
      stop.removeEventListener("abort", terminate);
      resolve({ how, lastLine: tail.trimEnd().split("\n").at(-1) ?? "" });
    };
    if (stop.aborted) terminate();
    else stop.addEventListener("abort", terminate, { once: true });
    child.on("error", (error) => end(messageOf(error)));
    child.on("exit", (code, killedBy) => {
      const report = (): void => end(killedBy ?? `exit code ${code}`);
      // Its last words may still be in the pipe, which a plugin that it started may hold open for long.
      child.once("close", report).once("close", clock.after(200, report));
    });
    child.stderr?.on("data", (chunk: Buffer) => {
      output.write(chunk);
      tail = (tail + chunk.subarray(-1000).toString()).slice(-1000);
    });
  });
}

async function supervise(
  first: Promise<Ending>,
  start: () => Promise<Ending>,
  { clock, log }: ContainerdOptions,
  stop: AbortSignal,
) {
  let failures = 0;
  for (let run = first; ; run = start()) {
    const startedMs = clock.monotonicMs();
    const { how, lastLine } = await run;
    failures = clock.monotonicMs() - startedMs > STABLE_AFTER_MS ? 1 : failures + 1;
    await sleep(clock, backoffMs(RESTART_BACKOFF, failures), stop).catch(() => {});
    if (stop.aborted) return;
    log.error("containerd ended, and is started again; containers run on", { how, lastLine });
  }
}

async function untilServing(cri: Cri, run: Promise<Ending>, options: ContainerdOptions, signal: AbortSignal) {
  const { dataDirectory, clock } = options;
  const fix = `see ${containerdLogPath(dataDirectory)}`;
  let ending: Ending | undefined;
  void run.then((ended) => {
    ending = ended;
  });
  // There is no time limit: with many containers on a slow disk, it takes minutes to load them.
  for (let attempt = 0; ending === undefined; attempt++) {
    try {
      // A call costs far more than a look at the socket.
      if (await isListening(CONTAINERD_SOCKET)) return await cri.version({}, { signal });
    } catch (cause) {
      if (isGrpcError(cause, "Unimplemented")) {
        throw new OperatorError("containerd started without CRI v1", {
          fix: `${fix} for "failed to load plugin"; proa needs containerd 1.6 or later, and a data directory that overlayfs can use`,
          cause,
        });
      }
    }
    await sleep(clock, Math.min(100, 4 + attempt / 10), signal);
  }
  throw new OperatorError(`containerd cannot start (${ending.how}): ${ending.lastLine}`, { fix });
}
