import { expect, test } from "vitest";
import { SERVICES } from "../../internal/api/generated/core-v1.ts";
import { IP_ADDRESSES, SERVICE_CIDRS } from "../../internal/api/generated/networking-v1.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { CLAIM_GRACE_MS, readNodePorts } from "../../internal/control/resources/service/node-port-record.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { StoreError } from "../../internal/kine/store.ts";
import { openTestApiServer } from "../support/api-server.ts";

// 30 addresses, of which the API server and DNS take two, and 20 ports.
const flags = { "service-cidr": ["10.43.0.0/27"], "service-node-port-range": ["30000-30019"] };
const key = (name) => ({ namespace: "default", name });
const service = (name, spec = {}) => ({ metadata: key(name), spec: { ports: [{ port: 80 }], ...spec } });
const fixed = (name) =>
  service(name, { type: "NodePort", clusterIP: "10.43.0.5", ports: [{ port: 80, nodePort: 30005 }] });
const merge = (spec) => ({ type: "merge", body: { spec } });

/** What the Services hold, and what is recorded as taken. */
async function ledger({ client, store }) {
  const services = (await client.list(SERVICES)).items;
  const addresses = (await client.list(IP_ADDRESSES)).items;
  const { taken } = await readNodePorts({ store, clock: new FakeClock() });
  const held = services.flatMap(({ metadata, spec }) => [
    ...(spec.clusterIPs ?? []).map((ip) => `${ip} ${metadata.name}`),
    ...[...spec.ports.map(({ nodePort }) => nodePort), spec.healthCheckNodePort].filter(Boolean),
  ]);
  const recorded = [...addresses.map(({ metadata, spec }) => `${metadata.name} ${spec.parentRef.name}`), ...taken];
  return { held: held.sort(), recorded: recorded.sort() };
}

async function expectBalanced(server) {
  const { held, recorded } = await ledger(server);
  expect(recorded).toEqual(held);
}

async function createAll(servers, services) {
  const results = await Promise.allSettled(
    services.map((it, index) => servers[index % servers.length].client.create(SERVICES, it)),
  );
  return {
    created: results.flatMap(({ value }) => value ?? []),
    refusals: results.flatMap(({ reason }) => reason?.message ?? []),
  };
}

/** A view of the store whose writes pass through `intercept`. */
function withWrites(store, intercept) {
  const transact = (transaction) => intercept(transaction, () => store.transact(transaction));
  return new Proxy(store, { get: (_, name) => (name === "transact" ? transact : store[name]?.bind?.(store)) });
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const isServiceWrite = ({ success = [] }) => success.some((it) => it.key?.startsWith("/registry/services/specs/"));

test("two servers that race hand out every address and port exactly once", async () => {
  await using first = await openTestApiServer({ flags });
  await using second = await openTestApiServer({ flags, store: first.store });
  const ported = await createAll(
    [first, second],
    times(24, (index) => service(`a${index}`, { type: "NodePort" })),
  );
  expect(new Set(ported.created.map(({ spec }) => spec.ports[0].nodePort)).size).toBe(20);
  expect(ported.refusals).toEqual(times(4, () => expect.stringContaining("failed to allocate a nodePort")));
  await expectBalanced(first);

  const plain = await createAll(
    [first, second],
    times(12, (index) => service(`b${index}`)),
  );
  expect(new Set([...ported.created, ...plain.created].map(({ spec }) => spec.clusterIP)).size).toBe(28);
  expect(plain.refusals).toEqual(times(4, () => expect.stringContaining("failed to allocate a serviceIP")));
  await expectBalanced(second);
});

test.each([
  { name: "one address and port", make: (index) => fixed(`web${index}`), refusal: "already allocated" },
  { name: "one name", make: () => service("web", { type: "NodePort" }), refusal: "already exists" },
])("of many that race for $name, one wins and the rest keep nothing", async ({ make, refusal }) => {
  await using first = await openTestApiServer({ flags });
  await using second = await openTestApiServer({ flags, store: first.store });
  const { refusals } = await createAll([first, second], times(10, make));
  expect(refusals).toEqual(times(9, () => expect.stringContaining(refusal)));
  await expectBalanced(first);
});

test("a refused Service and a dry run keep nothing", async () => {
  await using server = await openTestApiServer({ flags });
  const before = await ledger(server);
  const { refusals } = await createAll(
    [server],
    [service("web", { type: "NodePort", sessionAffinity: "Sticky" }), service("a/b"), service("")],
  );
  expect(refusals).toEqual(times(3, () => expect.stringContaining("is invalid")));
  await server.client.create(SERVICES, fixed("web"), { dryRun: true });
  expect(await ledger(server)).toEqual(before);
});

const LIFE = [
  (client) => client.create(SERVICES, service("web", { type: "LoadBalancer", externalTrafficPolicy: "Local" })),
  (client) => client.patch(SERVICES, key("web"), merge({ type: "NodePort", ports: [{ port: 80, nodePort: 30000 }] })),
  (client) => client.patch(SERVICES, key("web"), merge({ type: "ExternalName", externalName: "example.com" })),
  (client) => client.patch(SERVICES, key("web"), merge({ type: "NodePort", externalName: null })),
  (client) => client.delete(SERVICES, key("web")),
];

test("each change of type takes and gives back what it should", async () => {
  await using server = await openTestApiServer({ flags });
  const counts = [];
  for (const step of LIFE) {
    await step(server.client);
    await expectBalanced(server);
    counts.push((await ledger(server)).held.length - 2);
  }
  expect(counts).toEqual([3, 2, 0, 2, 0]);
});

test("a crash at any write leaves nothing unprotected, and the next server frees what leaked", async () => {
  let leaks = 0;
  for (let survivingWrites = 0, crashed = true; crashed; survivingWrites++) {
    const clock = new FakeClock();
    await using store = openMemoryStore(clock);
    let writesLeft = Infinity;
    const dying = withWrites(store, (_, write) =>
      writesLeft-- > 0 ? write() : Promise.reject(new StoreError("Unavailable", "crashed")),
    );
    {
      await using server = await openTestApiServer({
        flags: { ...flags, "service-node-port-range": ["30000-32767"] },
        clock,
        store: dying,
      });
      writesLeft = survivingWrites;
      for (const step of LIFE) await step(server.client).catch(() => {});
      crashed = writesLeft < 0;
      const { held, recorded } = await ledger(server);
      expect(recorded, `after ${survivingWrites} writes`).toEqual(expect.arrayContaining(held));
      leaks += recorded.length - held.length;
    }
    await clock.advance(CLAIM_GRACE_MS);
    await using next = await openTestApiServer({
      flags: { ...flags, "service-node-port-range": ["30000-32767"] },
      clock,
      store,
    });
    await expectBalanced(next);
  }
  expect(leaks).toBeGreaterThan(0);
}, 120_000);

test("a write that failed but was stored keeps its address and port", async () => {
  await using store = openMemoryStore(new FakeClock());
  let isFlaky = false;
  const flaky = withWrites(store, async (transaction, write) => {
    const result = await write();
    if (isFlaky && isServiceWrite(transaction)) throw new StoreError("Unavailable", "the answer was lost");
    return result;
  });
  await using server = await openTestApiServer({ flags, store: flaky });
  isFlaky = true;
  await expect(server.client.create(SERVICES, fixed("web"))).rejects.toThrow();
  expect((await ledger(server)).recorded).toEqual(expect.arrayContaining(["10.43.0.5 web", 30005]));
});

test("a starting server spares another's claim in flight, and frees it once it is old", async () => {
  const clock = new FakeClock();
  await using store = openMemoryStore(clock);
  let state = "well";
  const dying = withWrites(store, (transaction, write) => {
    if (state === "doomed" && isServiceWrite(transaction)) state = "dead";
    return state === "dead" ? Promise.reject(new StoreError("Unavailable", "crashed")) : write();
  });
  {
    await using first = await openTestApiServer({ flags, clock, store: dying });
    state = "doomed";
    await expect(first.client.create(SERVICES, fixed("web"))).rejects.toThrow();
  }
  await using second = await openTestApiServer({ flags, clock, store });
  expect((await ledger(second)).recorded).toEqual(expect.arrayContaining(["10.43.0.5 web", 30005]));
  await clock.advance(CLAIM_GRACE_MS);
  const { held } = await ledger(second);
  await expect.poll(async () => (await ledger(second)).recorded).toEqual(held);
  await second.client.create(SERVICES, fixed("other"));
});

test("lost records are made again: ports at start, and an address at once", async () => {
  await using first = await openTestApiServer({ flags });
  await first.client.create(SERVICES, fixed("web"));
  const whole = await ledger(first);
  await first.store.transact({ success: [{ kind: "delete", key: "/registry/ranges/servicenodeports" }] });
  await using second = await openTestApiServer({ flags, store: first.store });
  expect(await ledger(second)).toEqual(whole);
  await second.client.delete(IP_ADDRESSES, { name: "10.43.0.5" });
  await expect.poll(() => ledger(second)).toEqual(whole);
});

test("a further ServiceCIDR adds addresses, until it is being deleted", async () => {
  await using server = await openTestApiServer({ flags });
  const { client } = server;
  const create = (name, clusterIP) => client.create(SERVICES, service(name, { clusterIP }));
  await expect(create("a", "10.44.0.1")).rejects.toThrow("The range of valid IPs is 10.43.0.0/27");
  await client.create(SERVICE_CIDRS, {
    metadata: { name: "more", finalizers: ["example.com/hold"] },
    spec: { cidrs: ["10.44.0.0/24"] },
  });
  await create("a", "10.44.0.1");
  await expect(create("b", "010.044.0.1")).rejects.toThrow("already allocated");
  await client.delete(SERVICE_CIDRS, { name: "more" });
  await expect(create("c", "10.44.0.2")).rejects.toThrow("not in the valid range");
});
