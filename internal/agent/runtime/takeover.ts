import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { type Clock, sleep } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import { CONTAINERD_CONFIG, CONTAINERD_STATE } from "./paths.ts";
import { commandLineOf, listProcesses, send, sharesOurState } from "./processes.ts";

export const CONTAINERD_ARGUMENTS = ["--config", CONTAINERD_CONFIG];
export const STOP_GRACE_MS = 5000;
const CLAIM_SOCKET = `${CONTAINERD_STATE}/supervisor.sock`;

/** Two proas would replace each other's containerd for ever. The claim is a socket, so that it ends with its process. */
export async function claimContainerd(): Promise<AsyncDisposable> {
  if (await isListening(CLAIM_SOCKET)) {
    throw new OperatorError("another proa is already running containers on this host", {
      fix: 'stop it first, or run this one with "proa server --disable-agent"',
    });
  }
  rmSync(CLAIM_SOCKET, { force: true });
  const server = createServer((socket) => socket.destroy()).listen(CLAIM_SOCKET);
  await once(server, "listening");
  return server;
}

export function isListening(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on("error", () => resolve(false));
  });
}

/**
 * Stops the containerd that a killed proa left. It is replaced rather than adopted, since it may have an older
 * configuration, nobody reads its log, and only a parent hears of its death.
 */
export async function stopSurvivors(clock: Clock, log: Logger, signal: AbortSignal): Promise<void> {
  if (!existsSync(CONTAINERD_CONFIG)) return;
  for (const pid of listProcesses().filter(isOurContainerd)) {
    log.info("replacing the containerd of an earlier proa; containers run on", { pid });
    const killAtMs = clock.monotonicMs() + STOP_GRACE_MS;
    send(pid, "SIGTERM");
    while (isOurContainerd(pid)) {
      if (clock.monotonicMs() > killAtMs) send(pid, "SIGKILL");
      await sleep(clock, 5, signal);
    }
  }
}

// A recorded pid may be another program's by now, so a process is known by what it is.
function isOurContainerd(pid: number): boolean {
  const [program = "", ...args] = commandLineOf(pid);
  return program.endsWith("/containerd") && args.join("\0") === CONTAINERD_ARGUMENTS.join("\0") && sharesOurState(pid);
}
