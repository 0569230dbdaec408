// Runs on a test host: the container runtime and the kubelet's server, without a kubelet. See runtime-node.ts.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { openRuntime } from "../../internal/agent/runtime/runtime.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { messageOf } from "../../internal/errors/inspect.ts";
import { createLogger } from "../../internal/log/logger.ts";

const stopping = new AbortController();
const { signal } = stopping;
process.on("SIGTERM", () => stopping.abort());
const log = createLogger({ clock, write: (line) => process.stderr.write(line) });
const { port, ...options } = JSON.parse(process.argv[2]);

await using runtime = await openRuntime({ ...options, clock, log }, signal);
const notices = [];
runtime.subscribe((notice) => notices.push(notice));

const calls = {
  ...runtime.cri,
  notices: () => notices,
  configurePodNetwork: (podCidrs) => runtime.configurePodNetwork({ podCidrs, mtu: 1500 }, signal),
};
const server = createServer(async (request, response) => {
  try {
    const answer = await calls[request.url.slice(1)](await json(request));
    response.end(JSON.stringify(answer ?? {}, (_, value) => (typeof value === "bigint" ? `${value}` : value)));
  } catch (error) {
    response.writeHead(500).end(messageOf(error));
  }
}).listen(port, "127.0.0.1");
await once(signal, "abort");
server.close().closeAllConnections();
