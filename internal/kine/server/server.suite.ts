import { onTestFinished } from "vitest";
import { systemClock } from "../../clock/clock.ts";
import { silentLogger } from "../../log/logger.ts";
import { Endpoint } from "../etcd/endpoints.ts";
import { openMemoryStore } from "../sqlite/memory.ts";
import { openStoreServer } from "./listener.ts";

/** A server on loopback, and a client of it. All close with the test. */
export async function serve({ clock = systemClock, backend = openMemoryStore(clock), ...options } = {}) {
  const server = await openStoreServer({
    backend,
    address: "127.0.0.1",
    port: 0,
    clock,
    log: silentLogger,
    ...options,
  });
  onTestFinished(async () => {
    await server[Symbol.asyncDispose]();
    await backend[Symbol.asyncDispose]();
  });
  return { server, backend, client: connect(server.url) };
}

export function connect(url, tls = {}) {
  const client = new Endpoint(new URL(url), tls);
  onTestFinished(() => client[Symbol.dispose]());
  return client;
}

/** A stream of watches, with its first request sent. */
export function openWatches(client, createRequest) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const stream = client.watch.watch({ createRequest }, { signal: stop.signal });
  const answers = stream[Symbol.asyncIterator]();
  return { send: stream.send, next: async () => (await answers.next()).value, stop: () => stop.abort() };
}
