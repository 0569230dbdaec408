import { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";
import type { Upgrade } from "./upgrade.ts";

const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
// Output can wait this long in the kernel's buffers for a slow reader, after we have said goodbye.
const CLOSE_TIMEOUT_MS = 600_000;

/** Completes the handshake. Returns undefined if the client has left, or has been told that its request is bad. */
export function acceptWebSocket(upgrade: Upgrade, headers: Headers, protocol: string): WebSocket | undefined {
  const { socket, head } = upgrade;
  const request = new IncomingMessage(socket as Socket);
  request.method = "GET";
  // ws refuses some of Kubernetes's protocol names, so it is shown none.
  request.headers = { ...Object.fromEntries(headers), "sec-websocket-protocol": undefined };
  const options = { noServer: true, maxPayload: MAX_MESSAGE_BYTES, closeTimeout: CLOSE_TIMEOUT_MS };
  const server = new WebSocketServer(options);
  if (protocol !== "") server.on("headers", (lines) => lines.push(`Sec-WebSocket-Protocol: ${protocol}`));
  let accepted: WebSocket | undefined;
  // Without a hook that verifies the client, this calls back at once or never.
  server.handleUpgrade(request, socket, head, (webSocket) => {
    // It closes itself after an error.
    accepted = webSocket.on("error", () => {});
  });
  return accepted;
}

/** Resolves once the message is with the kernel, or the connection is gone. */
export function sendMessage(webSocket: WebSocket, message: Uint8Array | string): Promise<void> {
  return new Promise((resolve) => webSocket.send(message, () => resolve()));
}

/** Sends each chunk as a message, after the empty one that tells clients that the stream is open. */
export async function sendStream(
  webSocket: WebSocket,
  chunks: AsyncIterable<Buffer>,
  asBase64: boolean,
): Promise<void> {
  const sendChunk = (chunk: Buffer) => sendMessage(webSocket, asBase64 ? chunk.toString("base64") : chunk);
  try {
    await sendChunk(Buffer.alloc(0));
    for await (const chunk of chunks) await sendChunk(chunk);
    webSocket.close(1000);
  } catch {
    webSocket.close(1011);
  }
}
