import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:http2";
import { connect as connectPlainly } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, credentials } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { decodeMessage, encodeMessage } from "./codec.ts";
import { GrpcError } from "./error.ts";
import { framed } from "./framing.ts";
import { RUNTIME_SERVICE, SCHEMA } from "./generated/cri.ts";
import { openGrpcServer } from "./server.ts";

const same = (bytes) => bytes;
const { version, getContainerEvents, status } = RUNTIME_SERVICE.methods;
const asking = (text) => encodeMessage(SCHEMA, version.request, { version: text });

/** Our server, and another's client for it. */
async function serve(handlers, clientOptions) {
  const directory = mkdtempSync(join(tmpdir(), "proa-grpc-"));
  const path = join(directory, "socket");
  const server = await openGrpcServer(`unix://${path}`, RUNTIME_SERVICE, handlers);
  const client = new Client(`unix://${path}`, credentials.createInsecure(), clientOptions);
  onTestFinished(() => {
    client.close();
    server[Symbol.dispose]();
    rmSync(directory, { recursive: true });
  });
  const call = (method, bytes) => promisify(client.makeUnaryRequest).call(client, method.path, same, same, bytes);
  return { path, client, call };
}

test.each([0, 2])("answers a call, with the compression %i", async (algorithm) => {
  const options = { "grpc.default_compression_algorithm": algorithm };
  const { call } = await serve({ version: async (request) => request }, options);
  const text = "x".repeat(200_000);
  expect(decodeMessage(SCHEMA, version.response, await call(version, asking(text))).version).toBe(text);
});

test("each failure has its code", async () => {
  const { call } = await serve({
    async version(request) {
      throw request.version === "" ? new GrpcError("NotFound", "100% fehlt: ü") : new Error("broken");
    },
  });
  await expect(call(version, asking(""))).rejects.toMatchObject({ code: 5, details: "100% fehlt: ü" });
  await expect(call(version, asking("1"))).rejects.toMatchObject({ code: 2, details: "broken" });
  await expect(call(status, Buffer.alloc(0))).rejects.toMatchObject({ code: 12 });
  await expect(call(version, Buffer.of(0x0a, 9))).rejects.toMatchObject({ code: 13 });
  await expect(call(version, Buffer.alloc(5 * 2 ** 20))).rejects.toMatchObject({ code: 8 });
});

test("a stream's signal aborts when the caller leaves", async () => {
  const signals = [];
  const { client } = await serve({
    async *getContainerEvents(_, signal) {
      signals.push(signal);
      yield { containerId: "a" };
      await once(signal, "abort");
    },
  });
  const stream = client.makeServerStreamRequest(getContainerEvents.path, same, same, Buffer.alloc(0));
  await once(stream, "data");
  stream.on("error", () => {}).cancel();
  await expect.poll(() => signals[0].aborted).toBe(true);
});

test("a request that is not gRPC, or not one whole message, reaches no handler", async () => {
  const asked = [];
  const { path } = await serve({ version: async (request) => asked.push(request) && {} });
  const session = connect("http://localhost", { createConnection: () => connectPlainly(path) }).on("error", () => {});
  onTestFinished(() => session.destroy());
  const send = async (type, body) => {
    const stream = session.request({ ":method": "POST", ":path": version.path, "content-type": type });
    return (await once(stream.on("error", () => {}).end(body), "response"))[0];
  };
  const whole = framed(asking("1"));
  expect(await send("text/plain", whole)).toMatchObject({ ":status": 415 });
  for (const body of [Buffer.alloc(0), whole.subarray(0, -1), Buffer.concat([whole, whole])]) {
    expect(await send("application/grpc", body)).toMatchObject({ "grpc-status": "13" });
  }
  expect(asked).toEqual([]);
});
