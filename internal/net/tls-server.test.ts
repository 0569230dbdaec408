import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { connect as connectTcp } from "node:net";
import { connect } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { selfSignedTls } from "../pki/self-signed.ts";
import { createTlsServer, MAX_HEADER_BYTES } from "./tls-server.ts";

const tls = await selfSignedTls(["127.0.0.1"]);
const quiet = (emitter) => emitter.on("error", () => {});
const closed = (emitter) => new Promise((resolve) => emitter.once("close", resolve));

/** It answers at once, but for `/long`, which it begins and never ends. */
async function open(settings) {
  const { server, close } = createTlsServer(tls, settings);
  onTestFinished(close);
  server.on("request", ({ url }, response) => (url === "/long" ? response.write("begun") : response.end("ok")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const options = { host: "127.0.0.1", port: server.address().port, rejectUnauthorized: false };
  return {
    options,
    http2: () =>
      quiet(connectHttp2(`https://127.0.0.1:${options.port}`, { ...options, maxSendHeaderBlockLength: 2 ** 20 })),
    /** Resolves once an answer has begun, or the connection has closed. */
    async ask(path, { headers = "", localAddress } = {}) {
      const socket = quiet(connect({ ...options, localAddress }));
      socket.write(`GET ${path} HTTP/1.1\r\nhost: a\r\n${headers}\r\n`);
      const answer = await Promise.race([new Promise((resolve) => socket.once("data", resolve)), closed(socket)]);
      return { socket, status: String(answer).split(" ")[1] };
    },
  };
}

test("a connection that sends nothing, half a request, or no further one is closed, and a long answer is not", async () => {
  const port = await open({ limits: { firstRequestMs: 2000, idleMs: 100 } });
  const long = await port.ask("/long");
  const [silent, slow] = [quiet(connectTcp(port.options)).resume(), quiet(connect(port.options)).resume()];
  slow.write("GET / HTTP/1.1\r\nhost: a\r\n");
  const session = port.http2();
  quiet(session.request({ ":path": "/" })).resume();
  const ends = [silent, slow, session].map(closed);
  await Promise.all([...ends, closed((await port.ask("/")).socket)]);
  expect(long.socket.destroyed).toBe(false);
});

test("at a limit, an idle connection of the busiest address makes way, and one at work does not", async () => {
  const port = await open({ limits: { perAddress: 2, total: 3 } });
  const [long, idle] = [await port.ask("/long"), await port.ask("/")];
  const other = await port.ask("/", { localAddress: "127.0.0.2" });
  const evicted = closed(idle.socket);
  expect((await port.ask("/long", { localAddress: "127.0.0.3" })).status).toBe("200");
  await evicted;
  expect([long.socket.destroyed, other.socket.destroyed]).toEqual([false, false]);

  const full = await open({ limits: { perAddress: 1 } });
  await full.ask("/long");
  expect((await full.ask("/")).status).toBeUndefined();
  expect((await full.ask("/", { localAddress: "127.0.0.2" })).status).toBe("200");
});

test("headers and streams are bounded in both versions of HTTP", async () => {
  const port = await open({ maxStreams: 7 });
  const [large, huge] = ["x".repeat(60_000), "x".repeat(MAX_HEADER_BYTES)];
  expect((await port.ask("/", { headers: `a: ${large}\r\n` })).status).toBe("200");
  expect((await port.ask("/", { headers: `a: ${huge}\r\n` })).status).not.toBe("200");
  const session = port.http2();
  onTestFinished(() => session.destroy());
  expect((await once(session, "remoteSettings"))[0].maxConcurrentStreams).toBe(7);
  expect((await once(quiet(session.request({ a: large })), "response"))[0][":status"]).toBe(200);
  await expect(once(quiet(session.request({ a: large, b: large, c: large })), "response")).rejects.toThrow();
});
