import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import { systemClock } from "../../clock/clock.ts";
import { createLogger } from "../../log/logger.ts";
import { temporaryDirectory } from "../helpers.suite.ts";
import { openRaftStore } from "./open.ts";
import { issuePeerTls } from "./peer-tls.suite.ts";

export const tls = await issuePeerTls(["127.0.0.1"]);
export const never = new AbortController().signal;

/** A port below the range that the kernel hands out, so that it stays free while its member is down. */
export async function freeUrl() {
  for (;;) {
    const [port, server] = [10_000 + Math.floor(Math.random() * 20_000), createServer()];
    const isFree = await once(server.listen(port, "127.0.0.1"), "listening").catch(() => false);
    await new Promise((resolve) => server.close(resolve));
    if (isFree) return `https://127.0.0.1:${port}`;
  }
}

/** A place for a member on loopback. `open` starts it, as often as the test likes. */
export async function seat(name, defaults = {}) {
  const lines = [];
  const write = (line) => {
    lines.push(line);
    console.log(line.trimEnd());
  };
  const log = createLogger({ clock: systemClock, write }).named(name);
  return {
    name,
    lines,
    directory: temporaryDirectory(),
    peerUrl: await freeUrl(),
    store: undefined,
    async open(options = {}, signal = never) {
      const { directory, peerUrl } = this;
      const base = { name, directory, peerUrl, tls, log, clock: systemClock, peerClock: systemClock };
      const store = await openRaftStore({ ...base, ...defaults, ...options }, signal);
      onTestFinished(() => store[Symbol.asyncDispose]());
      this.store = store;
      return store;
    },
    join(other, options = {}, signal = never) {
      return this.open({ start: { kind: "join", peerUrls: [other.peerUrl] }, ...options }, signal);
    },
    close() {
      return this.store[Symbol.asyncDispose]();
    },
  };
}

/** The first leads. */
export async function openCluster(count, defaults = {}) {
  const seats = await Promise.all([..."abcde".slice(0, count)].map((name) => seat(name, defaults)));
  await seats[0].open({ start: { kind: "init" } });
  await Promise.all(seats.slice(1).map((each) => each.join(seats[0])));
  return seats;
}
