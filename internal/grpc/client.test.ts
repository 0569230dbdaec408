import { once } from "node:events";
import { createServer } from "node:http2";
import { createServer as createPlainServer } from "node:net";
import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { Channel } from "./client.ts";
import { ClientCall } from "./client-call.ts";
import { encodeMessage } from "./codec.ts";
import { framed } from "./framing.ts";
import { RUNTIME_SERVICE, SCHEMA } from "./generated/cri.ts";

async function clientOf(name, handler) {
  const { path, kind, response } = RUNTIME_SERVICE.methods[name];
  const server = new Server();
  server.register(path, handler, (message) => encodeMessage(SCHEMA, response, message), Buffer.from, kind);
  const port = await promisify(server.bindAsync).call(server, "127.0.0.1:0", ServerCredentials.createInsecure());
  const channel = new Channel(`127.0.0.1:${port}`);
  onTestFinished(() => {
    channel[Symbol.dispose]();
    server.forceShutdown();
  });
  return channel.clientOf(RUNTIME_SERVICE);
}

test("a refusal has its code, and the message that Go would print", async () => {
  const client = await clientOf("version", (_, answer) => answer({ code: 5, details: "no such thing" }));
  const message = "rpc error: code = NotFound desc = no such thing";
  await expect(client.version({})).rejects.toMatchObject({ code: "NotFound", details: "no such thing", message });
});

test("a call ends at its deadline, or with its signal's reason", async () => {
  const client = await clientOf("version", () => {});
  await expect(client.version({}, { timeoutMs: 10 })).rejects.toMatchObject({ code: "DeadlineExceeded" });
  const controller = new AbortController();
  const call = client.version({}, { signal: controller.signal });
  controller.abort("enough");
  await expect(call).rejects.toBe("enough");
});

test("leaving a stream cancels it", async () => {
  let isCancelled = false;
  const client = await clientOf("getContainerEvents", (call) => {
    call.on("cancelled", () => {
      isCancelled = true;
    });
    call.write({ containerId: "a" });
  });
  const events = client.getContainerEvents({});
  expect((await events.next()).value.containerId).toBe("a");
  await events.return();
  await expect.poll(() => isCancelled).toBe(true);
});

test("a stream's answers all come, in order, and then its failure", async () => {
  const ids = Array.from({ length: 300 }, (_, index) => `${index}`.padEnd(20_000, "."));
  const client = await clientOf("getContainerEvents", (call) => {
    for (const containerId of ids) call.write({ containerId });
    call.emit("error", { code: 10, details: "100% überfällig" });
  });
  const seen = [];
  const read = async () => {
    for await (const { containerId } of client.getContainerEvents({})) seen.push(await setImmediate(containerId));
  };
  await expect(read()).rejects.toMatchObject({ code: "Aborted", details: "100% überfällig" });
  expect(seen).toEqual(ids);
});

/** A peer that does this with each stream. */
async function channelTo(onStream, options) {
  const server = createServer().on("stream", (stream) => onStream(stream.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const channel = new Channel(`127.0.0.1:${server.address().port}`, {}, options);
  onTestFinished(() => {
    channel[Symbol.dispose]();
    server.close();
  });
  return channel;
}

const begin = (stream) => stream.respond({ ":status": 200, "content-type": "application/grpc" });

test.each([
  ["drops the connection", "Unavailable", (stream) => stream.session.destroy()],
  ["resets the stream", "Unavailable", (stream) => stream.close(7)],
  ["ends with no status", "Unavailable", (stream) => stream.end(begin(stream))],
  ["is a web server", "Unimplemented", (stream) => stream.end(stream.respond({ ":status": 404 }) ?? "not found")],
  ["announces too large an answer", "ResourceExhausted", (s) => s.write(begin(s) ?? Buffer.of(0, 127, 0, 0, 0))],
])("a peer that %s gives %s, each time", async (_, code, onStream) => {
  const client = (await channelTo(onStream)).clientOf(RUNTIME_SERVICE);
  for (let round = 0; round < 3; round++) await expect(client.version({})).rejects.toMatchObject({ code });
});

test("answers that Node tells of before their headers are kept, in order", async () => {
  const stream = Object.assign(new PassThrough(), { close() {} });
  using call = new ClientCall({ request: () => stream }, { path: "/a", headers: {}, maxMessageBytes: 100 });
  stream.emit("data", framed(Buffer.from("first")));
  stream.emit("response", { ":status": 200 });
  stream.emit("data", framed(Buffer.from("second")));
  expect([String(await call.next()), String(await call.next())]).toEqual(["first", "second"]);
});

test("a peer that is not there is unavailable at once, with the reason", async () => {
  using channel = new Channel("unix:///absent/peer.sock");
  expect(await channel.isReachable(60_000)).toBe(false);
  const failure = { code: "Unavailable", details: expect.stringContaining("ENOENT") };
  await expect(channel.clientOf(RUNTIME_SERVICE).version({})).rejects.toMatchObject(failure);
});

test("a peer that falls silent is taken for lost", async () => {
  const settings = Buffer.of(0, 0, 0, 4, 0, 0, 0, 0, 0);
  const server = createPlainServer((socket) =>
    socket
      .on("error", () => {})
      .resume()
      .write(settings),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  using channel = new Channel(`127.0.0.1:${server.address().port}`, {}, { keepAliveMs: 20 });
  expect(await channel.isReachable(60_000)).toBe(true);
  await expect(channel.clientOf(RUNTIME_SERVICE).version({})).rejects.toThrow("a ping got no answer");
});
