import { once } from "node:events";
import { type ClientHttp2Session, connect } from "node:http2";
import type { Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { deserialize, serialize } from "node:v8";
import { ProgramError, type RunResult } from "../../../internal/process/run.ts";
import { CONNECT_PATH, RUN_PATH, type RunAnswer, type RunRequest } from "./protocol.ts";

/** The test process's end of the serial line to the agent, for one boot. */
export class Channel {
  /** Resolves once the agent has spoken. */
  readonly opened: Promise<unknown>;
  readonly #session: ClientHttp2Session;

  constructor(line: Socket) {
    this.#session = connect("http://agent", { createConnection: () => line });
    this.opened = once(this.#session, "remoteSettings");
    // A cut breaks the line, and each stream tells its own caller.
    this.#session.on("error", () => {});
  }

  async run(request: RunRequest, signal?: AbortSignal): Promise<RunResult> {
    const stream = this.#session.request({ ":method": "POST", ":path": RUN_PATH }, { signal });
    stream.end(serialize(request));
    let answer: RunAnswer;
    try {
      answer = deserialize(await buffer(stream));
    } catch (cause) {
      signal?.throwIfAborted();
      throw new ProgramError(`${request.options.name} ended with its host`, { kind: "killed", stderr: "", cause });
    }
    if ("result" in answer) return answer.result;
    const { message, stderr, ...details } = answer.failure;
    // The message already ends with stderr.
    throw Object.assign(new ProgramError(message, { ...details, stderr: "" }), { stderr });
  }

  /** Joins a socket to a port of the guest's loopback. */
  relay(socket: Socket, port: number): void {
    const stream = this.#session.request({ ":method": "POST", ":path": `${CONNECT_PATH}${port}` });
    stream.on("error", () => socket.destroy()).on("close", () => socket.destroySoon());
    socket.on("error", () => stream.destroy());
    socket.pipe(stream).pipe(socket);
  }

  get isOpen(): boolean {
    return !this.#session.destroyed && !this.#session.closed;
  }

  close(): void {
    this.#session.destroy();
  }
}
