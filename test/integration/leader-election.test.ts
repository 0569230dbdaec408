import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { LEASES } from "../../internal/api/generated/coordination-v1.ts";
import { generateName } from "../../internal/api/names.ts";
import { Election } from "../../internal/client/leader-election.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { resolveElection } from "../../internal/config/component-arguments.ts";
import { untilAborted } from "../../internal/lifecycle/run.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { openTestApiServer, type TestApiServer } from "../support/api-server.ts";
import { intercepted } from "../support/scenario-controllers.ts";

let api: TestApiServer, key: { namespace: string; name: string };
let candidates = [];
const calls = new Set();

beforeAll(async () => {
  api = await openTestApiServer();
});
afterAll(() => api[Symbol.asyncDispose]());
beforeEach(() => {
  key = { namespace: "kube-system", name: generateName("lease-") };
});
afterEach(async () => {
  for (const candidate of candidates) candidate.isCutOff = false;
  await Promise.allSettled(candidates.map((candidate) => candidate.stop()));
  candidates = [];
});

/** Each candidate has its own clock, as each host does. */
async function stand(identity, lead = (term) => untilAborted(term.signal)) {
  const stopping = new AbortController();
  const candidate = { clock: new FakeClock(), isCutOff: false, isPaused: false, terms: [] };
  const client = intercepted(
    () => api.client,
    (_, args, call) => {
      if (candidate.isCutOff) return new Promise(() => {});
      const answer = call(...args).finally(() => calls.delete(answer));
      calls.add(answer);
      return answer;
    },
  )();
  const options = { ...resolveElection(key.name, []), client, clock: candidate.clock, log: silentLogger, identity };
  const election = new Election(options);
  const running = election.run((term) => lead(candidate.terms[candidate.terms.push(term) - 1]), stopping.signal);
  running.catch(() => {});
  const stop = () => {
    stopping.abort();
    return running;
  };
  candidates.push(Object.assign(candidate, { election, running, stop }));
  await settle();
  return candidate;
}

async function settle() {
  do {
    await Promise.allSettled(calls);
    await new Promise(setImmediate);
  } while (calls.size > 0);
}

/** Lets time pass for all who are not paused, and checks throughout that at most one of them leads. */
async function pass(seconds) {
  for (let second = 0; second < seconds; second++) {
    const awake = candidates.filter(({ isPaused }) => !isPaused);
    for (const { clock } of awake) {
      await clock.advance(1000);
      await settle();
    }
    expect(awake.filter(({ election }) => election.isLeader).length).toBeLessThan(2);
  }
}

const leaders = () => candidates.map(({ election }) => election.isLeader);
const spec = async () => (await api.client.get(LEASES, key)).spec;

test("the first to stand leads for as long as it renews, whatever the wall clocks say", async () => {
  const [a, b] = [await stand("a"), await stand("b")];
  a.clock.step(-86_400_000);
  b.clock.step(86_400_000);
  await pass(40);
  expect([leaders(), a.terms.length]).toEqual([[true, false], 1]);
  expect(await spec()).toMatchObject({ holderIdentity: "a", leaseDurationSeconds: 15, leaseTransitions: 0 });
});

test("one that stops hands over within a retry period, but only once its work has ended", async () => {
  const work = Promise.withResolvers();
  const [a] = [await stand("a", () => work.promise), await stand("b")];
  const stopped = a.stop();
  await pass(4);
  expect(leaders()).toEqual([false, false]);
  work.resolve();
  await stopped;
  await pass(2);
  expect(await spec()).toMatchObject({ holderIdentity: "b", leaseTransitions: 1 });
});

test("the lease is given up even if it was written since it was last read", async () => {
  const a = await stand("a");
  await api.client.patch(LEASES, key, { type: "merge", body: { spec: { renewTime: "2031-01-01T00:00:00.000000Z" } } });
  await a.stop();
  expect((await spec()).holderIdentity).toBe("");
});

test("one that is cut off stops after 10 s, is replaced after 15 s, and stands again", async () => {
  const [a, b] = [await stand("a"), await stand("b")];
  a.isCutOff = true;
  await pass(9);
  expect(leaders()).toEqual([true, false]);
  await pass(1);
  expect(leaders()).toEqual([false, false]);
  await pass(4);
  expect(leaders()).toEqual([false, false]);
  await pass(1);
  expect(leaders()).toEqual([false, true]);
  a.isCutOff = false;
  await b.stop();
  await pass(8);
  expect([leaders(), a.terms.length]).toEqual([[true, false], 2]);
});

test("a short outage costs no term", async () => {
  const a = await stand("a");
  a.isCutOff = true;
  await pass(6);
  a.isCutOff = false;
  await pass(20);
  expect([leaders(), a.terms.length]).toEqual([[true], 1]);
});

test("after a pause, no request goes out, even before a timer has run", async () => {
  const [a] = [await stand("a"), await stand("b")];
  a.isPaused = true;
  await pass(15);
  a.clock.monotonicMs = () => 15_000;
  await expect(api.client.guardedBy(a.terms[0].check).get(LEASES, key)).rejects.toThrow("no longer the leader");
  expect(leaders()).toEqual([false, true]);
});

test("a leader that finds another's name in the lease stops at once, and honours that one's duration", async () => {
  await stand("a");
  const body = { spec: { holderIdentity: "other", leaseDurationSeconds: 30 } };
  await api.client.patch(LEASES, key, { type: "merge", body });
  await pass(2);
  expect(leaders()).toEqual([false]);
  await pass(29);
  expect(leaders()).toEqual([false]);
  await pass(1);
  expect(leaders()).toEqual([true]);
});

test("deleting the lease does not make two leaders", async () => {
  const [a] = [await stand("a"), await stand("b")];
  candidates.reverse();
  await api.client.delete(LEASES, key);
  await pass(20);
  expect([(await spec()).holderIdentity, a.terms.length]).toEqual(["a", 1]);
});

test("work that fails gives the lease up, and the failure is thrown", async () => {
  const a = await stand("a", () => Promise.reject(new Error("broken")));
  await expect(a.running).rejects.toThrow("broken");
  expect((await spec()).holderIdentity).toBe("");
});

test("work that does not stop after its term fails the health check", async () => {
  const work = Promise.withResolvers();
  const a = await stand("a", () => work.promise);
  a.isCutOff = true;
  await pass(30);
  a.election.checkHealth();
  await pass(1);
  expect(() => a.election.checkHealth()).toThrow("the work has not stopped");
  work.resolve();
  await settle();
  a.election.checkHealth();
});
