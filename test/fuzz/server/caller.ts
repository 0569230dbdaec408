import type { IncomingMessage } from "node:http";
import { Agent } from "node:https";
import { text } from "node:stream/consumers";
import { StatusError } from "../../../internal/api/status.ts";
import { openTestApiServer, type TestApiServer } from "../../support/api-server.ts";
import { openRequest, type RawOptions } from "../../support/raw-request.ts";

export const JOIN_PASSWORD = "a-token-for-fuzzing";

/** Calls a server of its own, on loopback. */
export class Caller implements AsyncDisposable {
  server: TestApiServer;
  #agent: Agent;

  static async open(): Promise<Caller> {
    const caller = new Caller();
    caller.server = await openTestApiServer({ joins: true, flags: { token: [JOIN_PASSWORD] } });
    caller.#agent = new Agent({ keepAlive: true, ca: caller.server.certificates.serverCa.certificate });
    return caller;
  }

  /** Throws a `StatusError` for a refusal, and another for a 500, a dropped connection or an error in the log. */
  async call(method: string, path: string, options: RawOptions = {}): Promise<string> {
    const { url, certificates, logLines } = this.server;
    const tls = { cert: certificates.admin.certificate, key: certificates.admin.key };
    const response = await openRequest({ agent: this.#agent, url }, method, sendable(path), { tls, ...options });
    const body = await bodyOf(response, path);
    const logged = logLines.splice(0).filter((line) => /^\S+ ERROR /.test(line) || response.statusCode === 500);
    if (response.statusCode === 500 || logged.length > 0) {
      throw new Error(`${response.statusCode} ${logged.join("") || body}`);
    }
    if (response.statusCode >= 300) throw new StatusError(response.statusCode, "", body);
    return body;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#agent.destroy();
    await this.server[Symbol.asyncDispose]();
  }
}

/** Node's client refuses to send the rest. */
export function sendable(text: string, forbidden = /[^!-~\x80-\xff]/gu): string {
  return text.replace(forbidden, (character) => Buffer.from(character).toString("hex").replace(/../g, "%$&"));
}

function bodyOf(response: IncomingMessage, path: string): Promise<string> | string {
  const isWatch = response.statusCode === 200 && path.includes("watch") && !response.headers["content-length"];
  if (!isWatch) return text(response);
  response.destroy();
  return "";
}
