import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { Channel } from "./client.ts";
import { encodeMessage } from "./codec.ts";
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
