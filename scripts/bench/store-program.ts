// Puts through etcd's API on this host: store-program.ts - TASK SECONDS CLIENTS.
import { existsSync, readFileSync } from "node:fs";
import { type ClientHttp2Session, connect } from "node:http2";
import { repeatFor } from "./load.ts";
import { runTask } from "./program.ts";

const PROA_CLIENT = "/var/lib/proa/server/tls/etcd/client";
const VALUE = Buffer.alloc(1000, "x");

function open(): ClientHttp2Session {
  const pair = existsSync(`${PROA_CLIENT}.crt`) && {
    cert: readFileSync(`${PROA_CLIENT}.crt`),
    key: readFileSync(`${PROA_CLIENT}.key`),
  };
  return connect("https://127.0.0.1:2379", { ...pair, rejectUnauthorized: false });
}

function put(session: ClientHttp2Session, key: string): Promise<void> {
  const fields = [
    Buffer.of(0x0a, key.length),
    Buffer.from(key),
    Buffer.of(0x12, (VALUE.length & 127) | 128, VALUE.length >> 7),
    VALUE,
  ];
  const message = Buffer.concat([Buffer.alloc(5), ...fields]);
  message.writeUInt32BE(message.length - 5, 1);
  const headers = {
    ":method": "POST",
    ":path": "/etcdserverpb.KV/Put",
    "content-type": "application/grpc",
    te: "trailers",
  };
  return new Promise((resolve, reject) => {
    const stream = session.request(headers).on("error", reject);
    stream.on("trailers", (trailers) => trailers["grpc-status"] === "0" && resolve());
    stream.on("close", () => reject(new Error("a put failed")));
    stream.resume().end(message);
  });
}

await runTask({
  probe: () => put(open(), "probe"),
  put: (seconds, clients) =>
    repeatFor(seconds, Array.from({ length: clients }, open), (session, serial) =>
      put(session, `${process.pid}/${serial}`),
    ),
});
