import { once } from "node:events";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";

/**
 * An admission webhook that does as it is told. `PUT /control` sets a behaviour for each path, and answers with the
 * calls since the last time. Run it as `node admission-webhook-program.ts PORT CREDENTIAL_AS_JSON`.
 */

export interface Behaviour {
  /** Laid over a response that allows, and over its review. */
  response?: object;
  review?: object;
  patch?: unknown;
  /** Sent in place of the review. */
  text?: string;
  status?: number;
  headers?: Record<string, string>;
  /** Answers only once the webhook at that path has been called too. */
  waitsFor?: string;
  fault?: "silence" | "hang-up" | "cut-short" | "endless" | "upgrade" | "drop-reused";
}

export async function serveWebhook(port: number, host: string, { certificate, key }) {
  let behaviours: Record<string, Behaviour> = {};
  let calls = [];
  const used = new WeakSet();
  const server = createServer({ cert: certificate, key }, async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (request.url === "/control") {
      response.end(JSON.stringify(calls));
      [behaviours, calls] = [body, []];
      return;
    }
    const { socket, url, headers } = request;
    const path = url.slice(1).split("?")[0];
    const behaviour = behaviours[path] ?? (path === "ready" ? { response: { allowed: false } } : {});
    const isReused = used.has(socket);
    used.add(socket);
    if (behaviour.fault === "drop-reused" && isReused) return void socket.destroy();
    calls.push({ path, url, host: headers.host, serverName: socket.servername, isReused, review: body });
    server.emit(`called ${path}`);
    const { waitsFor } = behaviour;
    if (waitsFor && !calls.some((call) => call.path === waitsFor)) await once(server, `called ${waitsFor}`);
    answer(response, behaviour, body);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(port, host), "listening");
  return server;
}

function answer(response, behaviour: Behaviour, { apiVersion, kind, request } = {}): void {
  const { fault, patch, text, status = 200 } = behaviour;
  if (fault === "silence") return;
  if (fault === "hang-up") return void response.socket.destroy();
  if (fault === "upgrade") return void response.writeHead(101, { connection: "upgrade", upgrade: "x" }).end();
  response.writeHead(status, { "content-type": "application/json", ...behaviour.headers });
  if (fault === "cut-short") return void response.write("{", () => response.socket.destroy());
  if (fault === "endless") {
    const more = () => response.write(Buffer.alloc(1 << 20, " "));
    return void response.on("drain", more).emit("drain");
  }
  const patched = patch && { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
  const verdict = { uid: request?.uid, allowed: true, ...patched, ...behaviour.response };
  response.end(text ?? JSON.stringify({ apiVersion, kind, response: verdict, ...behaviour.review }));
}

if (import.meta.main) await serveWebhook(Number(process.argv[2]), "::", JSON.parse(process.argv[3]));
