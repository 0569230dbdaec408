import { expect, test } from "vitest";
import { ENDPOINTS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../internal/api/generated/discovery-v1.ts";
import { IP_ADDRESSES, SERVICE_CIDRS } from "../../internal/api/generated/networking-v1.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { prefixRange } from "../../internal/kine/keys.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { openTestApiServer } from "../support/api-server.ts";

const API = { namespace: "default", name: "kubernetes" };
const DNS = { namespace: "kube-system", name: "kube-dns" };
const FIXTURES = [
  [SERVICE_CIDRS, { name: "kubernetes" }],
  [SERVICES, API],
  [ENDPOINTS, API],
  [ENDPOINT_SLICES, API],
  [SERVICES, DNS],
];

async function startAndStop(store, flags, use = async (_client) => {}) {
  await using server = await openTestApiServer({ store, flags });
  await use(server.client);
}

test("a new cluster has them, and a second start writes nothing", async () => {
  await using store = openMemoryStore(systemClock);
  await startAndStop(store, {}, async (client) => {
    expect(await Promise.all(FIXTURES.map(([resource, key]) => client.get(resource, key)))).toMatchObject([
      { spec: { cidrs: ["10.43.0.0/16"] }, status: { conditions: [{ type: "Ready", status: "True" }] } },
      { spec: { clusterIP: "10.43.0.1", ports: [{ port: 443, targetPort: 6443 }] } },
      { subsets: [{ addresses: [{ ip: "192.0.2.11" }], ports: [{ port: 6443 }] }] },
      { addressType: "IPv4", endpoints: [{ addresses: ["192.0.2.11"] }] },
      { spec: { clusterIP: "10.43.0.10" } },
    ]);
  });
  const revision = await store.currentRevision();
  await startAndStop(store, {});
  const { entries } = await store.range(prefixRange("/registry/"));
  // Each test server has authorities of its own, which it publishes in a ConfigMap.
  const written = entries.filter(({ key, modRevision }) => modRevision > revision && !key.includes("/configmaps/"));
  expect(written).toEqual([]);
});

test("each comes back when it is deleted", async () => {
  await using server = await openTestApiServer();
  for (const [resource, key] of FIXTURES) {
    const uid = async () => (await server.client.get(resource, key)).metadata.uid;
    const before = await uid();
    await server.client.delete(resource, key);
    await expect.poll(uid).not.toBe(before);
    await expect.poll(() => server.client.get(ENDPOINTS, API)).toBeDefined();
  }
});

test("they follow the server's settings", async () => {
  await using store = openMemoryStore(systemClock);
  await startAndStop(store, {});
  const flags = { "advertise-address": ["192.0.2.99"], "https-listen-port": ["7443"], "cluster-dns": ["10.43.0.53"] };
  await startAndStop(store, flags, async (client) => {
    expect(await Promise.all(FIXTURES.slice(1).map(([resource, key]) => client.get(resource, key)))).toMatchObject([
      { spec: { ports: [{ targetPort: 7443 }] } },
      { subsets: [{ addresses: [{ ip: "192.0.2.99" }], ports: [{ port: 7443 }] }] },
      { endpoints: [{ addresses: ["192.0.2.99"] }], ports: [{ port: 7443 }] },
      { spec: { clusterIP: "10.43.0.53" } },
    ]);
    expect((await client.list(IP_ADDRESSES)).items.map(({ metadata }) => metadata.name)).toEqual([
      "10.43.0.1",
      "10.43.0.53",
    ]);
  });
});

test("a DNS address that another Service has does not stop the server, and is taken once it is free", async () => {
  await using store = openMemoryStore(systemClock);
  const squatter = {
    metadata: { namespace: "default", name: "web" },
    spec: { clusterIP: "10.43.0.53", ports: [{ port: 80 }] },
  };
  await startAndStop(store, {}, (client) => client.create(SERVICES, squatter));
  await using server = await openTestApiServer({ store, flags: { "cluster-dns": ["10.43.0.53"] } });
  expect(server.logLines.join("")).toContain("provided IP is already allocated");
  await server.client.delete(SERVICES, squatter.metadata);
  await expect
    .poll(async () => (await server.client.get(SERVICES, DNS)).spec.clusterIP, { timeout: 10_000 })
    .toBe("10.43.0.53");
});

test("a start that crashed between claiming an address and storing its Service holds up nothing", async () => {
  await using store = openMemoryStore(systemClock);
  await startAndStop(store, {});
  await store.transact({ success: [{ kind: "delete", key: "/registry/services/specs/default/kubernetes" }] });
  await startAndStop(store, {}, async (client) => {
    expect((await client.get(SERVICES, API)).spec.clusterIP).toBe("10.43.0.1");
  });
});
