// A pod's program, or an outside host's, that both answers and asks: peer-program.ts NAME
// It answers HTTP on 80 and 81 and UDP on 80. A POST of [TASK, ...ARGUMENTS] to port 9000 runs one of its tasks.
import { createHash } from "node:crypto";
import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { connect } from "node:net";
import { json } from "node:stream/consumers";

const [name] = process.argv.slice(2);
const plain = (address) => address.replace("::ffff:", "");
const digestOf = async (stream) =>
  (await stream.reduce((hash, chunk) => hash.update(chunk), createHash("sha256"))).digest("hex");
const bytes = (count) => Buffer.alloc(Number(count), "0123456789abcde");

for (const port of [80, 81]) {
  const server = http.createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const [, count] = /^\/bytes\/(\d+)/.exec(request.url) ?? [];
    if (count !== undefined) return response.end(bytes(count));
    const { headers, socket } = request;
    const uploaded = request.method === "POST" ? await digestOf(request) : undefined;
    response.end(
      JSON.stringify({ name, client: plain(socket.remoteAddress), forwardedFor: headers["x-forwarded-for"], uploaded }),
    );
  });
  server.listen(port);
}
const udp = createSocket("udp6", (_, from) => udp.send(name, from.port, from.address)).bind(80);

function send(url, { host, timeoutMs = 3000, body, agent = false } = {}) {
  const options = {
    agent,
    method: body ? "POST" : "GET",
    headers: host && { host },
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(timeoutMs),
  };
  return once((url.startsWith("https") ? https : http).request(url, options).end(body), "response").then(
    ([response]) => response,
  );
}

const held = new Map();
let load;

const TASKS = {
  async get(url, options) {
    const response = await send(url, options);
    return response.statusCode === 200 ? await json(response) : { status: response.resume().statusCode };
  },
  /** Whether so many bytes come down and go up unchanged. */
  async transfer(url, count, options) {
    const [expected, patient] = [
      createHash("sha256").update(bytes(count)).digest("hex"),
      { ...options, timeoutMs: 120_000 },
    ];
    const down = await digestOf(await send(`${url}bytes/${count}`, patient));
    return [down, (await TASKS.get(url, { ...patient, body: bytes(count) })).uploaded].every((it) => it === expected);
  },
  /** For each `[protocol, address, port]`: whether it answers. */
  reach: (targets, timeoutMs) =>
    Promise.all(
      targets.map(async ([protocol, address, port]) => {
        const socket =
          protocol === "tcp" ? connect(port, address) : createSocket(address.includes(":") ? "udp6" : "udp4");
        socket.on("error", () => {});
        if (protocol === "udp") socket.send("?", port, address);
        const answer = once(socket, protocol === "tcp" ? "connect" : "message", {
          signal: AbortSignal.timeout(timeoutMs),
        });
        return await answer
          .then(
            () => true,
            () => false,
          )
          .finally(() => (protocol === "tcp" ? socket.destroy() : socket.close()));
      }),
    ),
  resolve(hostname, type = "A", timeout = 1000) {
    return new Resolver({ timeout, tries: 1 }).resolve(hostname, type);
  },
  /** Asks over a connection that stays open, and says whether it was the same as last time. */
  async hold(url, host) {
    if (!held.has(url)) held.set(url, new http.Agent({ keepAlive: true, maxSockets: 1 }));
    const response = await send(url, { host, agent: held.get(url), timeoutMs: 60_000 });
    const { reusedSocket } = response.req;
    return { ...(await json(response)), reusedSocket };
  },
  /** Asks each in turn until `stopLoad`. */
  startLoad(requests) {
    const state = { isOn: true, outcomes: {} };
    const loop = async ([url, host]) => {
      while (state.isOn) {
        const { name, status, code } = await TASKS.get(url, { host, timeoutMs: 60_000 }).catch((error) => error);
        const outcome = `${url} ${code ?? status ?? name}`;
        state.outcomes[outcome] = (state.outcomes[outcome] ?? 0) + 1;
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
    };
    load = { state, done: Promise.all(requests.map(loop)) };
  },
  async stopLoad() {
    load.state.isOn = false;
    await load.done;
    return load.state.outcomes;
  },
};

const control = http.createServer(async (request, response) => {
  const [task, ...given] = await json(request);
  const result = await (async () => await TASKS[task](...given))().catch(({ code, message }) => ({
    error: code ?? message,
  }));
  response.end(JSON.stringify(result ?? null));
});
control.listen(9000);
process.on("SIGTERM", () => process.exit());
