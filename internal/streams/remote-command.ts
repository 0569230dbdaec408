import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { internalError } from "../api/status.ts";
import { messageOf } from "../errors/inspect.ts";
import type { CommandStreams } from "./command-options.ts";
import { FrameReader, renderData, renderEnd, renderOpen, renderPing } from "./spdy-frames.ts";
import { sendMessage } from "./websocket.ts";

// A message's first byte is its channel's index here.
const CHANNELS = ["stdin", "stdout", "stderr", "error", "resize"] as const;
type Channel = (typeof CHANNELS)[number];
/** Its second byte names the channel that the client has closed. */
const CLOSE_SIGNAL = 255;
const MAX_STATUS_BYTES = 1024 * 1024;

/**
 * Joins an exec or attach over WebSocket, version 5, to one over SPDY, version 4, and never rejects. No runtime serves
 * the former, and no older version over WebSocket can end stdin, which `kubectl cp` and every pipe need.
 */
export async function translateCommand(client: WebSocket, backend: Duplex, streams: CommandStreams): Promise<void> {
  const { stdin, stdout, stderr, tty } = streams;
  const wanted = { stdin, stdout, stderr: stderr && !tty, error: true, resize: tty };
  const open = CHANNELS.filter((channel) => wanted[channel]);
  client.on("close", () => backend.destroy());
  // The backend drops what comes before it has accepted a stream.
  client.pause();
  for (const channel of open) backend.write(renderOpen(streamIdOf(open, channel), { streamtype: channel }));

  let status: Buffer = Buffer.alloc(0);
  let problem = "the connection to the node ended before the command did";
  try {
    // An empty first message tells clients that the streams are open.
    await sendOn(client, open.find((channel) => channel !== "stdin") ?? "error", Buffer.alloc(0));
    for await (const { channel, data } of readOutput(backend, open, () => forwardInput(client, backend, open))) {
      if (channel !== "error") await sendOn(client, channel, data);
      else if (status.length < MAX_STATUS_BYTES) status = Buffer.concat([status, data]);
    }
  } catch (error) {
    problem += `: ${messageOf(error)}`;
  }
  // Clients take silence for success.
  if (status.length === 0) failCommand(client, problem);
  else finish(client, status);
}

export function failCommand(client: WebSocket, problem: string): void {
  finish(client, Buffer.from(JSON.stringify(internalError(problem).toStatus())));
}

function finish(client: WebSocket, status: Buffer): void {
  void sendOn(client, "error", status);
  // The client's goodbye may stand behind input that nobody wants any more.
  client.removeAllListeners("message").resume();
  client.close(1000);
}

async function* readOutput(backend: Duplex, open: readonly Channel[], onAccepted: () => void) {
  const reader = new FrameReader();
  let unanswered = open.length;
  for await (const chunk of backend) {
    for (const frame of reader.read(chunk)) {
      if (frame.kind === "ping") backend.write(renderPing(frame.id));
      else if (frame.kind === "reply" && --unanswered === 0) onAccepted();
      else if (frame.kind === "reset" && unanswered > 0) throw new Error("the runtime refused a stream");
      else if (frame.kind === "data") {
        const channel = open[(frame.streamId - 1) / 2];
        if (channel !== undefined) yield { channel, data: frame.data };
      }
    }
  }
}

function forwardInput(client: WebSocket, backend: Duplex, open: readonly Channel[]): void {
  const writable = new Set<Channel>(open.filter((channel) => channel === "stdin" || channel === "resize"));
  backend.on("drain", () => client.resume());
  client.on("message", (message: Buffer) => {
    const isClose = message[0] === CLOSE_SIGNAL;
    const channel = CHANNELS[message[isClose ? 1 : 0] ?? -1];
    if (channel === undefined || !writable.has(channel) || !backend.writable) return;
    if (isClose) writable.delete(channel);
    const streamId = streamIdOf(open, channel);
    if (!backend.write(isClose ? renderEnd(streamId) : renderData(streamId, message.subarray(1)))) client.pause();
  });
  client.resume();
}

// A client's streams have the odd numbers.
function streamIdOf(open: readonly Channel[], channel: Channel): number {
  return open.indexOf(channel) * 2 + 1;
}

function sendOn(client: WebSocket, channel: Channel, data: Buffer): Promise<void> {
  return sendMessage(client, Buffer.concat([Buffer.of(CHANNELS.indexOf(channel)), data]));
}
