import { type IncomingMessage, type RequestOptions, request } from "node:http";
import type { Duplex, Readable } from "node:stream";
import type { Clock } from "../clock/clock.ts";

/** The connection of a request that asked to switch protocols, and what was read past the request. */
export interface Upgrade {
  socket: Duplex;
  head: Buffer;
}

export interface Reply {
  response: IncomingMessage;
  /** Set when the peer switched protocols. Its first reader must listen for its errors. */
  socket?: Duplex;
}

export const SPDY_HEADERS = { connection: "Upgrade", upgrade: "SPDY/3.1" };
export const SPDY_PROTOCOL_HEADER = "x-stream-protocol-version";
const LINGER_MS = 120_000;
const MAX_REFUSAL_BYTES = 50_000;

/** Sends one HTTP/1.1 request, which may ask for an upgrade. */
export function send(options: RequestOptions, body?: Readable): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const sent = request(options, (response) => resolve({ response }));
    sent.on("error", reject).on("upgrade", (response, socket, head) => {
      // A connection through a tunnel has no such setting.
      socket.on("error", () => {}).setNoDelay?.(true);
      socket.unshift(head);
      resolve({ response, socket });
    });
    if (body === undefined) sent.end();
    else body.on("error", (error) => sent.destroy(error)).pipe(sent);
  });
}

/** The start of an answer's body, as text. */
export async function readRefusal(response: IncomingMessage): Promise<string> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_REFUSAL_BYTES) break;
  }
  return text;
}

/** Tells the client of the backend's switch of protocols, and joins the two. */
export function relayUpgrade(client: Upgrade, response: IncomingMessage, backend: Duplex, clock: Clock): void {
  const headers = response.rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  client.socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("")}\r\n`, "latin1");
  backend.write(client.head);
  splice(client.socket, backend, clock);
}

/** Copies both ways, with back-pressure, until both are closed. */
export function splice(a: Duplex, b: Duplex, clock: Clock): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.on("error", () => {}).pipe(to);
    if (from.destroyed) closeGently(to, clock);
    else from.on("close", () => closeGently(to, clock));
  }
}

/** Closing a socket while its peer still sends, if only a ping, would discard what the peer has yet to read. */
export function closeGently(socket: Duplex, clock: Clock): void {
  if (socket.destroyed) return;
  socket.unpipe().end().resume();
  socket.once(
    "close",
    clock.after(LINGER_MS, () => socket.destroy()),
  );
}
