import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { isSea } from "node:sea";
import type { Logger } from "../../log/logger.ts";
import { CONTROL_SOCKET, INGRESS_STATE } from "./paths.ts";
import type { Orders, Report } from "./protocol.ts";

const NEW_SOCKET = `${INGRESS_STATE}/new.sock`;
const START_MS = 60_000;

/** The agent's end of an ingress process, which outlives the agent. */
export class IngressProcess {
  readonly #socket: Socket;
  readonly #build = Promise.withResolvers<string | undefined>();
  readonly #listening = Promise.withResolvers<void>();
  /** Resolves when the process has ended, or has been let go of. */
  readonly closed: Promise<void>;

  private constructor(socket: Socket, log: Logger) {
    this.#socket = socket;
    this.closed = new Promise((resolve) => socket.once("close", () => resolve()));
    void this.closed.then(() => this.#build.resolve(undefined));
    createInterface({ input: socket })
      .on("error", () => socket.destroy())
      .on("line", (line) => {
        const { build, isListening, problem } = parseReport(line);
        if (build !== undefined) this.#build.resolve(build);
        if (isListening) this.#listening.resolve();
        if (problem !== undefined) log.warn("the ingress has a problem", { problem });
      });
  }

  /** The one that an earlier proa left, if any. */
  static async adopt(log: Logger, path = CONTROL_SOCKET): Promise<IngressProcess | undefined> {
    const socket = connect(path).on("error", () => {});
    return await once(socket, "connect").then(
      () => new IngressProcess(socket, log),
      () => undefined,
    );
  }

  /** It shares the ports with an older one, until that is retired. */
  static async start(log: Logger, signal: AbortSignal): Promise<IngressProcess> {
    await mkdir(INGRESS_STATE, { recursive: true, mode: 0o700 });
    await rm(NEW_SOCKET, { force: true });
    const program = isSea() ? ["ingress"] : [join(import.meta.dirname, "proxy/main.ts")];
    // Through /proc, this very build runs even when its file has been replaced.
    const child = spawn("/proc/self/exe", program, {
      argv0: process.execPath,
      env: { PROA_INGRESS_SOCKET: NEW_SOCKET, PROA_INGRESS_BUILD: currentBuild() },
      cwd: "/",
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    child.on("error", () => {}).unref();
    let said = "";
    child.stderr.on("data", (chunk) => {
      said = (said + chunk).slice(-2000);
    });
    const patience = { signal: AbortSignal.any([signal, AbortSignal.timeout(START_MS)]) };
    await Promise.race([once(child.stdout, "data", patience), once(child, "close", patience)]).catch(() =>
      child.kill("SIGKILL"),
    );
    const started = await IngressProcess.adopt(log, NEW_SOCKET);
    if (started === undefined) throw new Error(`cannot start the ingress: ${said.trim() || "it did not answer"}`);
    child.once(
      "close",
      (code, killedBy) => code !== 0 && log.warn("the ingress ended", { killedBy, said: said.trim() }),
    );
    await rename(NEW_SOCKET, CONTROL_SOCKET);
    return started;
  }

  get isClosed(): boolean {
    return this.#socket.destroyed;
  }

  async isCurrent(): Promise<boolean> {
    return (await this.#build.promise) === currentBuild();
  }

  /** Resolves once the process has taken them, so that a slow one holds back the next. */
  send(orders: Orders): Promise<void> {
    return new Promise((resolve) => this.#socket.write(`${JSON.stringify(orders)}\n`, () => resolve()));
  }

  listening(): Promise<void> {
    return Promise.race([this.#listening.promise, this.closed]);
  }

  async retire(): Promise<void> {
    await this.send({ retire: true });
    this.release();
  }

  release(): void {
    this.#socket.destroy();
  }
}

function currentBuild(): string {
  const { ino, size, mtimeMs } = statSync("/proc/self/exe");
  return [ino, size, mtimeMs].join();
}

function parseReport(line: string): Report {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return {};
  }
}
