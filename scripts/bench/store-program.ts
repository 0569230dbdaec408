// Puts through etcd's API on this host: store-program.ts - TASK SECONDS CLIENTS.
import { existsSync, readFileSync } from "node:fs";
import { LeanConnection } from "./lean-connection.ts";
import { repeatFor } from "./load.ts";
import { runTask } from "./program.ts";

const PROA_CLIENT = "/var/lib/proa/server/tls/etcd/client";
const VALUE = Buffer.alloc(1000, "x");
const HEADERS = {
  ":method": "POST",
  ":path": "/etcdserverpb.KV/Put",
  "content-type": "application/grpc",
  te: "trailers",
};

function open(): LeanConnection {
  const pair = existsSync(`${PROA_CLIENT}.crt`) && {
    cert: readFileSync(`${PROA_CLIENT}.crt`),
    key: readFileSync(`${PROA_CLIENT}.key`),
  };
  return new LeanConnection("https://127.0.0.1:2379", { ...pair, rejectUnauthorized: false });
}

async function put(connection: LeanConnection, key: string): Promise<void> {
  const fields = [
    Buffer.of(0x0a, key.length),
    Buffer.from(key),
    Buffer.of(0x12, (VALUE.length & 127) | 128, VALUE.length >> 7),
    VALUE,
  ];
  const message = Buffer.concat([Buffer.alloc(5), ...fields]);
  message.writeUInt32BE(message.length - 5, 1);
  // A call that fails has a status and no message.
  if ((await connection.call(HEADERS, message)).length === 0) throw new Error("a put failed");
}

await runTask({
  probe: () => put(open(), "probe"),
  put: (seconds, clients) =>
    repeatFor(seconds, Array.from({ length: clients }, open), (connection, serial) =>
      put(connection, `${process.pid}/${serial}`),
    ),
});
