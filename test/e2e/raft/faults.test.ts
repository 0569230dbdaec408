import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { findViolation } from "../../../internal/kine/raft/linearizable.suite.ts";
import { fullRun } from "../../support/full-run.ts";
import { openNetwork } from "../../support/index.ts";
import { seededRandom } from "../../support/seeded-random.ts";
import { startMembers } from "./members.ts";

const SEED = Number(process.env.PROA_TEST_SEED ?? 1);
const ROUNDS = fullRun ? 40 : 2;
const CLIENTS_PER_MEMBER = 3;
const KEYS = ["a", "b", "c", "d", "e"];

/** Each does its harm to some members, and returns how to undo it. */
const FAULTS = {
  async "power cut"(victims) {
    await Promise.all(victims.map(({ host }) => host.cut()));
    return () => Promise.all(victims.map((member) => member.host.boot().then(() => member.launch())));
  },
  async partition([victim, second], network) {
    await network.partition(victim.host);
    await second?.host.unplug();
    return () => Promise.all([network.heal(), second?.host.plug()]);
  },
  async pause(victims) {
    for (const { program } of victims) program.signal("SIGSTOP");
    return () => victims.map(({ program }) => program.signal("SIGCONT"));
  },
  async "slow disk"(victims) {
    const slow = (delayMs) => Promise.all(victims.map((member) => member.call("slow", { delayMs })));
    await slow(2500);
    return () => slow(0);
  },
  async "slow disk, then a power cut"(victims) {
    await FAULTS["slow disk"](victims);
    await delay(500);
    return FAULTS["power cut"](victims);
  },
};

test(`three hosts lose nothing through ${ROUNDS} rounds of faults (seed ${SEED})`, { timeout: 1_800_000 }, async () => {
  await using network = await openNetwork();
  const members = await startMembers([await network.addHost(), await network.addHost(), await network.addHost()]);
  const random = seededRandom(SEED);
  const [stopLoad, stopWatches] = [new AbortController(), new AbortController()];
  onTestFinished(() => [stopLoad.abort(), stopWatches.abort()]);
  let logs = [];
  onTestFailed(() => console.log(logs.join("\n")));
  using _keepingLogs = {
    [Symbol.dispose]() {
      logs = members.map(({ program }) => program.log());
    },
  };
  const calls = [];
  const clients = members.flatMap((member) => Array(CLIENTS_PER_MEMBER).fill(member));
  const load = Promise.all(clients.map((member) => runClient(member, calls, stopLoad.signal)));
  const watches = members.map((member) => follow(member, stopWatches.signal));
  const statuses = () => Promise.all(members.map((member) => member.call("status")));
  const untilWritten = async (count) => {
    const from = calls.length;
    const written = () => calls.slice(from).filter(({ succeeded }) => succeeded).length;
    await expect.poll(written).toBeGreaterThanOrEqual(count);
  };

  for (let round = 0; round < ROUNDS; round++) {
    await untilWritten(20);
    const before = await statuses();
    const leaderFirst = [...members].sort(
      (a, b) => +before[members.indexOf(b)].isLeader - +before[members.indexOf(a)].isLeader,
    );
    const [name, inflict] = Object.entries(FAULTS)[round % Object.keys(FAULTS).length];
    const places = round < 5 ? [0] : [[0], [0], [1], [0, 1], [1, 2], [0, 1, 2]][Math.floor(random() * 6)];
    const victims = places.map((place) => leaderFirst[place]);
    const undo = await inflict(victims, network);
    // With one member down, writes must go on.
    await Promise.all([fullRun && delay(1000 + random() * 5000), victims.length === 1 && untilWritten(20)]);
    await undo();
    await Promise.all(members.map((member) => member.untilServing()));
    const after = await statuses();
    if (name === "slow disk") expect.soft(after, "a slow disk causes no election").toEqual(before);
    if (fullRun) console.log(`round ${round + 1}: ${name} of ${places}; term ${after[0].term}, ${calls.length} calls`);
    const revision = Math.min(...watches.map(({ changes }) => changes.length));
    await members[0].call("compact", { revision }).catch(() => {});
  }

  await untilWritten(20);
  stopLoad.abort();
  await load;
  const { revision } = await members[0].call("put", { key: "a", value: "last" });
  calls.push({ kind: "put", key: "a", value: "last", startedAt: 0 });
  for (const { changes } of watches) await expect.poll(() => changes.at(-1)?.revision).toBeGreaterThanOrEqual(revision);
  const hashes = await Promise.all(members.map((member) => member.call("hash", { revision })));
  stopWatches.abort();

  const history = watches[0].changes.slice(0, revision - 1);
  expect(history.findIndex((change, index) => change.revision !== index + 2)).toBe(-1);
  for (const { changes, errors } of watches) expect([changes.slice(0, revision - 1), errors]).toEqual([history, []]);
  expect(findViolation(calls, history)).toBeUndefined();
  expect(hashes).toEqual([hashes[0], hashes[0], hashes[0]]);

  const logged = (text) => members.reduce((total, { program }) => total + program.log().split(text).length - 1, 0);
  const [snapshots, torn] = [logged("installed the leader's snapshot") - 2, logged("tore an append")];
  const unanswered = calls.filter((call) => call.revision === undefined).length;
  console.log(JSON.stringify({ calls: calls.length, unanswered, writes: history.length, snapshots, torn }));
  if (fullRun) expect(Math.min(snapshots, torn)).toBeGreaterThan(0);
});

/** Reads, writes and writes on a condition, one call at a time. */
async function runClient(member, calls, signal) {
  const seen = new Map();
  while (!signal.aborted) {
    const [key, chance] = [KEYS[Math.floor(Math.random() * KEYS.length)], Math.random()];
    const write = { kind: "put", value: crypto.randomUUID(), expected: chance < 0.2 ? seen.get(key) : undefined };
    const call = { key, ...(chance < 0.6 ? write : { kind: "get" }), startedAt: performance.now() };
    calls.push(call);
    const result = await member.call(call.kind, call).catch(() => undefined);
    Object.assign(call, result, { endedAt: performance.now() });
    if (result?.changedAt !== undefined) seen.set(key, result.changedAt);
    await delay(result === undefined ? 200 : 5);
  }
}

/** One watch of a member, taken up where it left off whenever the connection breaks. */
function follow(member, signal) {
  const [changes, errors] = [[], []];
  const watchOnce = async () => {
    const { body } = await member.request("watch", { revision: (changes.at(-1)?.revision ?? 1) + 1 }, signal);
    const input = Readable.fromWeb(body).on("error", () => {});
    for await (const line of createInterface({ input })) {
      const batch = JSON.parse(line);
      if (batch.error === undefined) changes.push(...batch.changes);
      else errors.push(batch.error);
    }
  };
  (async () => {
    while (!signal.aborted)
      await watchOnce().then(
        () => delay(100),
        () => delay(100),
      );
  })();
  return { changes, errors };
}
