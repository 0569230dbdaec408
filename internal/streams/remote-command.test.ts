import { once } from "node:events";
import { duplexPair } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { translateCommand } from "./remote-command.ts";
import { FrameReader, renderData } from "./spdy-frames.ts";

// With these, stdin is stream 1, stdout 3 and the status 5.
const STREAMS = { stdin: true, stdout: true, stderr: false, tty: false };
const REPLIES = Buffer.from([1, 3, 5].map((id) => `80030002000000040000000${id}`).join(""), "hex");

async function openCommand() {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  const messages = [];
  client.on("message", (message) => messages.push([message[0], message.subarray(1).toString()]));
  const [[accepted]] = await Promise.all([once(server, "connection"), once(client, "open")]);
  const [backend, runtime] = duplexPair();
  const done = translateCommand(accepted, backend, STREAMS);
  onTestFinished(() => {
    client.terminate();
    server.close();
  });
  return { client, accepted, messages, backend, runtime, done };
}

test("frames read the same however the bytes arrive", () => {
  const reader = new FrameReader();
  const bytes = Buffer.concat([REPLIES, renderData(3, Buffer.from("ab"))]);
  expect([...bytes].flatMap((byte) => [...reader.read(Buffer.of(byte))])).toEqual([
    ...[1, 3, 5].map((streamId) => ({ kind: "reply", streamId })),
    ...["a", "b"].map((text) => ({ kind: "data", streamId: 3, data: Buffer.from(text) })),
  ]);
});

test("the status comes last, after output that it overtook", async () => {
  const { client, messages, runtime } = await openCommand();
  runtime.end(Buffer.concat([REPLIES, renderData(5, Buffer.from("{}")), renderData(3, Buffer.from("out"))]));
  await once(client, "close");
  expect(messages).toEqual([
    [1, ""],
    [1, "out"],
    [3, "{}"],
  ]);
});

test.each([REPLIES, Buffer.alloc(9, 0xff)])("a backend that ends without a status is a failure", async (bytes) => {
  const { client, messages, runtime } = await openCommand();
  runtime.end(bytes);
  await once(client, "close");
  expect(JSON.parse(messages.at(-1)[1])).toMatchObject({ status: "Failure", code: 500 });
});

test("stdin is not read while the backend takes none", async () => {
  const { client, accepted, backend, runtime } = await openCommand();
  runtime.write(REPLIES);
  for (let count = 0; count < 100; count++) client.send(Buffer.alloc(32 * 1024));
  await expect.poll(() => backend.writableNeedDrain).toBe(true);
  expect(accepted.isPaused).toBe(true);
  let bytes = 0;
  runtime.on("data", (chunk) => {
    bytes += chunk.length;
  });
  await expect.poll(() => bytes).toBeGreaterThan(100 * 32 * 1024);
});

test("a client that leaves takes the backend with it", async () => {
  const { client, backend, runtime, done } = await openCommand();
  runtime.write(REPLIES);
  client.terminate();
  await done;
  expect(backend.destroyed).toBe(true);
});
