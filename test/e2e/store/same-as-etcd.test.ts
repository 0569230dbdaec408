import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { openExternal } from "../../../internal/kine/external.suite.ts";
import { bytes, plain } from "../../../internal/kine/helpers.suite.ts";
import { connect, openWatches, serve } from "../../../internal/kine/server/server.suite.ts";
import { startEtcd, startPostgres } from "../../support/datastores.ts";
import { fullRun } from "../../support/full-run.ts";
import { randomCalls } from "./random-calls.ts";

const CALLS_PER_ROUND = 50;
const MARKER = { key: bytes("marker") };

async function started(starting) {
  const server = await starting;
  onTestFinished(() => server[Symbol.asyncDispose]());
  return server;
}

/** Clients of real etcd and of proa. */
async function openPair(backend) {
  return [connect((await started(startEtcd())).endpoint), (await serve({ backend })).client];
}

/** Leaves out what names the cluster, what depends on time, and orders that etcd leaves to chance. */
function comparable(data) {
  if (Array.isArray(data)) return data.map(comparable);
  if (typeof data !== "object") return data;
  const { clusterId: _cluster, memberId: _member, raftTerm: _term, ...rest } = data;
  if (rest.grantedTTL > 0n)
    Object.assign(rest, { ttl: rest.grantedTTL - rest.ttl < 1000n, keys: rest.keys.toSorted() });
  if (rest.leases) rest.leases = rest.leases.map(({ id }) => id).sort();
  return Object.fromEntries(Object.entries(rest).map(([name, value]) => [name, comparable(value)]));
}

async function ask(client, [service, method, request]) {
  try {
    const answer = client[service][method](request);
    if (method === "leaseKeepAlive") for await (const first of answer) return comparable(plain(first));
    return comparable(plain(await answer));
  } catch ({ code, details }) {
    return { code, details };
  }
}

async function agree(pair, call) {
  const [etcd, proa] = await Promise.all(pair.map((client) => ask(client, call)));
  expect(proa, inspect(plain(call), { depth: null, maxStringLength: 50, maxArrayLength: 10 })).toEqual(etcd);
  return etcd;
}

/** Follows several watches on one stream. What it gives does not depend on how events are grouped. */
async function startWatches(client, requests) {
  const stream = openWatches(client, MARKER);
  const seen = { created: [], events: {}, compacted: {} };
  const read = async () => {
    const answer = comparable(plain(await stream.next()));
    if (answer.created) seen.created.push(answer);
    if (answer.events.length > 0)
      seen.events[answer.watchId] = [...(seen.events[answer.watchId] ?? []), ...answer.events];
    if (answer.compactRevision > 0n) {
      seen.compacted[answer.watchId] = answer;
      stream.send({ cancelRequest: { watchId: answer.watchId } });
    }
    return answer;
  };
  /** etcd drops a request for progress while any watch is behind. */
  const catchUp = async () => {
    const { header } = await client.kv.put(MARKER);
    const asking = setInterval(() => stream.send({ progressRequest: {} }), 20);
    try {
      for (let answer; !(answer?.watchId === -1n && !answer.created && answer.header.revision >= header.revision); ) {
        answer = await read();
      }
    } finally {
      clearInterval(asking);
    }
    return seen;
  };
  await read();
  for (const createRequest of requests) stream.send({ createRequest });
  while (seen.created.length <= requests.length) await read();
  return { catchUp, stop: stream.stop };
}

async function compareRandomCalls(pair, seed, rounds) {
  let revision = 1;
  const random = randomCalls(seed, () => revision);
  const refusals = new Set();
  for (let round = 0; round < rounds; round++) {
    const requests = Array.from({ length: 5 }, random.watch);
    const watches = await Promise.all(pair.map((client) => startWatches(client, requests)));
    const compareWatches = async () => {
      const [etcd, proa] = await Promise.all(watches.map(({ catchUp }) => catchUp()));
      expect(proa, inspect(plain(requests))).toEqual(etcd);
    };
    for (let count = 0; count < CALLS_PER_ROUND; count++) {
      const call = random.call();
      // What a watch that is behind gets from a compaction depends on timing.
      if (call[1] === "compact") await compareWatches();
      const answer = await agree(pair, call);
      revision = Number(answer.header?.revision ?? revision);
      refusals.add(answer.details);
    }
    await compareWatches();
    for (const { stop } of watches) stop();
  }
  expect([revision > rounds * 10, refusals.size > 6]).toEqual([true, true]);
}

test.each(fullRun ? [1, 2, 3, 4, 5, 6] : [1])("random calls and watches get etcd's answers (seed %i)", async (seed) =>
  compareRandomCalls(await openPair(), seed, fullRun ? 60 : 16),
);

test.runIf(fullRun)("and so they do over PostgreSQL", async () => {
  const backend = await openExternal((await started(startPostgres())).endpoint());
  await compareRandomCalls(await openPair(backend), 7, 60);
});

test("requests at and past the limits get etcd's answers", async () => {
  const pair = await openPair();
  const puts = (count, prefix = "k") =>
    Array.from({ length: count }, (_, index) => ({ requestPut: { key: bytes(prefix + index) } }));
  const nested = (count) => ({ success: [...puts(99), { requestTxn: { success: puts(count, "n") } }] });
  const [key, most] = [bytes("a"), 2n ** 63n - 1n];
  for (const call of [
    ...[128, 129].map((count) => ["kv", "txn", { failure: puts(count) }]),
    ...[28, 29].map((count) => ["kv", "txn", nested(count)]),
    ...[1_570_000, 1_600_000].map((size) => ["kv", "put", { key, value: Buffer.alloc(size) }]),
    ...[most, -most].flatMap((number) => [
      ["kv", "range", { key, revision: number, keysOnly: true }],
      ["kv", "range", { key, minModRevision: number, maxCreateRevision: number, keysOnly: true }],
      ["kv", "txn", { compare: [{ key, target: "MOD", result: "LESS", modRevision: number }] }],
      ["kv", "compact", { revision: number }],
    ]),
    ["kv", "txn", { success: [{}] }],
    ["kv", "txn", {}],
    ["maintenance", "alarm", { action: "GET" }],
  ]) {
    await agree(pair, call);
  }
  for (const client of pair) {
    await expect(client.kv.put({ key, value: Buffer.alloc(3_000_000) })).rejects.toMatchObject({
      code: "ResourceExhausted",
    });
    const stream = openWatches(client, { key, watchId: 7 });
    await stream.next();
    for (const watchId of [8, 7]) stream.send({ cancelRequest: { watchId } });
    expect(await stream.next()).toMatchObject({
      watchId: 7n,
      canceled: true,
      created: false,
      header: { revision: 3n },
    });
  }
});
