import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";

// A conversion webhook. `v1` has `address`, and `v2` has `host` and `port`. It marks what it turns into `v2`.

function convert({ address, host, port, ...object }, apiVersion) {
  if (apiVersion.endsWith("/v1")) return { ...object, apiVersion, address: host && `${host}:${port ?? ""}` };
  const parts = address?.split(":") ?? [];
  const metadata = { ...object.metadata, annotations: { converted: "yes" } };
  return { ...object, apiVersion, metadata, host: parts[0], port: parts[1] || undefined };
}

createServer({ cert: readFileSync("/tls/tls.crt"), key: readFileSync("/tls/tls.key") }, async (call, answer) => {
  const { apiVersion, kind, request } = await json(call).catch(() => ({}));
  if (request === undefined) return void answer.destroy();
  const convertedObjects = request.objects.map((object) => convert(object, request.desiredAPIVersion));
  const response = { uid: request.uid, result: { status: "Success" }, convertedObjects };
  answer.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ apiVersion, kind, response }));
}).listen(Number(process.argv[1]));
