import { expect, test } from "vitest";
import { RaftNode } from "./node.ts";

const LIMITS = {
  electionTicks: 10,
  requestTicks: 50,
  batchBytes: 1000,
  windowBytes: 5000,
  tailBytes: 0,
  backlogBytes: 20_000,
};

/** Three nodes on a perfect network, with `a` leading. A test cuts a node off, or stalls its disk or database. */
function trio() {
  const members = [..."abc"].map((id) => ({ id, name: id, peerUrl: id, clientUrls: [], isLearner: false }));
  const applied = { index: 1, term: 1, membership: { clusterId: "x", members, removed: [] } };
  const stored = { ballot: { term: 1 }, base: applied, entries: [] };
  const nodeOf = ({ id }, place) =>
    new RaftNode({ id, session: id, limits: LIMITS, random: () => place / 3, applied, stored });
  const nodes = Object.fromEntries(members.map((member, place) => [member.id, nodeOf(member, place)]));
  const cluster = { ...nodes, cutOff: "", stalledDisks: "", stalledDatabases: "", sent: [], readable: [], failed: [] };
  cluster.settle = () => {
    for (let turn = 0; turn < 30; turn++) {
      for (const [id, node] of Object.entries(nodes)) {
        const { messages, write, apply, readable, failed } = node.takeOutput();
        cluster.sent.push(...messages);
        cluster.readable.push(...readable);
        cluster.failed.push(...failed);
        for (const each of messages) if (![id, each.to].includes(cluster.cutOff)) nodes[each.to].receive(each);
        if (write && !cluster.stalledDisks.includes(id)) node.wrote();
        if (apply && !cluster.stalledDatabases.includes(id)) node.applied();
      }
    }
  };
  cluster.pass = (ticks) => {
    for (let tick = 0; tick < ticks; tick++) {
      for (const node of Object.values(nodes)) node.tick();
      cluster.settle();
    }
  };
  cluster.views = () => Object.values(nodes).map(({ leaderId, term }) => `${leaderId ?? "-"}${term}`);
  cluster.pass(10);
  expect(cluster.views()).toEqual(["a2", "a2", "a2"]);
  return cluster;
}

const propose = (node, count) => Array.from({ length: count }, () => node.requests.propose(new Uint8Array(244)));

test("a follower that was cut off comes back without an election", () => {
  const cluster = trio();
  cluster.cutOff = "c";
  cluster.pass(100);
  expect(cluster.views()).toEqual(["a2", "a2", "-2"]);
  cluster.cutOff = "";
  cluster.pass(30);
  expect(cluster.views()).toEqual(["a2", "a2", "a2"]);
});

test("a leader that is cut off steps down and fails its calls, while a follower's go to the next", () => {
  const cluster = trio();
  cluster.cutOff = "a";
  const lost = [...propose(cluster.a, 1), cluster.a.requests.read()];
  propose(cluster.c, 1);
  cluster.pass(51);
  expect([cluster.views(), cluster.failed, cluster.readable]).toEqual([["-2", "b3", "b3"], lost, []]);
  expect([cluster.c.requests.isIdle, cluster.c.log.commit]).toEqual([true, 4]);
});

test("writes that come during a round share the next, with its news, and wait one tick at most", () => {
  const cluster = trio();
  cluster.stalledDatabases = "a";
  propose(cluster.a, 1);
  for (const each of cluster.a.takeOutput().messages) cluster[each.to].receive(each);
  cluster.a.wrote();
  cluster.sent.length = 0;
  propose(cluster.a, 2);
  cluster.settle();
  const toB = () => cluster.sent.filter(({ to }) => to === "b").map(({ entries, commit }) => [entries.length, commit]);
  expect([cluster.a.log.commit, toB()]).toEqual([3, []]);
  cluster.pass(1);
  expect(toB()).toEqual([
    [2, 3],
    [0, 5],
  ]);
});

test("with every disk stalled the leader stays, reads answer, and appends run ahead up to the window", () => {
  const cluster = trio();
  cluster.stalledDisks = "abc";
  propose(cluster.a, 30);
  cluster.pass(40);
  const read = cluster.b.requests.read();
  cluster.settle();
  expect([cluster.views(), cluster.readable, cluster.a.log.commit]).toEqual([["a2", "a2", "a2"], [read], 2]);
  const batches = cluster.sent.filter(({ to, entries }) => to === "b" && entries?.[0]?.command);
  expect(batches.map(({ entries }) => entries.length)).toEqual([2, 2, 2, 2, 2]);
});

test("two followers commit without the leader's disk", () => {
  const cluster = trio();
  cluster.stalledDisks = "a";
  propose(cluster.a, 1);
  cluster.settle();
  expect([cluster.a.log.commit, cluster.a.requests.isIdle]).toEqual([3, true]);
});

test("a leader whose database is stuck hands over, and then takes no more than its backlog", () => {
  const cluster = trio();
  cluster.stalledDatabases = "a";
  for (let round = 0; round < 20; round++) {
    propose(cluster.c, 10);
    cluster.pass(1);
  }
  expect([cluster.views(), cluster.c.requests.isIdle, cluster.failed]).toEqual([["b3", "b3", "b3"], true, []]);
  expect(cluster.a.log.lastIndex).toBeLessThan(70);
});
