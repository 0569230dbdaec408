import { randomInt } from "node:crypto";
import { expect } from "vitest";
import { ENDPOINTS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../internal/api/generated/discovery-v1.ts";
import {
  INGRESS_CLASSES,
  INGRESSES,
  IP_ADDRESSES,
  SERVICE_CIDRS,
} from "../../../internal/api/generated/networking-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { expectDiscovered, expectEveryVerb } from "../support/verbs.ts";

const balancedAt = (ip) => ({ loadBalancer: { ingress: [{ ip }] } });
const condition = (type) => ({
  type,
  status: "True",
  reason: "Tried",
  message: "by a test",
  lastTransitionTime: "2024-01-01T00:00:00Z",
});

/** Patches the status, updates it, and reads it back. */
async function expectStatusWrites(t, resource, name, patched, updated) {
  expect((await t.patch(resource, name, { status: patched }, "status")).status).toMatchObject(patched);
  const written = await t.update(resource, name, ({ status }) => Object.assign(status, updated), "status");
  expect(written.status).toMatchObject(updated);
  const read = await t.client.get(resource, t.keyOf(resource, name), { subresource: "status" });
  expect(read).toMatchObject({ kind: resource.kind, metadata: { uid: written.metadata.uid }, status: updated });
}

conforms("47f49a", "EndpointSlices take every verb", (t) =>
  expectEveryVerb(t, ENDPOINT_SLICES, () => ({
    addressType: "IPv4",
    endpoints: [{ addresses: ["198.51.100.1", "198.51.100.2"] }, { addresses: ["198.51.100.3"] }],
  })),
);

conforms("4750f6", "IngressClasses take every verb", (t) =>
  expectEveryVerb(t, INGRESS_CLASSES, () => ({ spec: { controller: "conformance.proa.test/none" } })),
);

conforms("181760", "Ingresses take every verb, and a status", (t) => {
  const backend = { service: { name: "web", port: { number: 8080 } } };
  const rules = [
    { host: "web.example.test", http: { paths: [{ path: "/", pathType: "ImplementationSpecific", backend }] } },
  ];
  // Of a class that no controller serves, so the status stays ours.
  const spec = { ingressClassName: t.unique("none"), defaultBackend: backend, rules };
  return expectEveryVerb(t, INGRESSES, () => ({ spec }), {
    subresources: ["status"],
    between: (name) => expectStatusWrites(t, INGRESSES, name, balancedAt("198.51.100.1"), balancedAt("198.51.100.2")),
  });
});

conforms("72246d", "IPAddresses of both families take every verb", (t) => {
  const [a, b] = [randomInt(1, 255), randomInt(1, 255)];
  const parentRef = { group: "conformance.proa.test", resource: "things", namespace: t.namespace, name: "one" };
  const names = [`2001:db8::${a}:${b}`, `198.18.${a}.${b}`, `198.19.${a}.${b}`];
  return expectEveryVerb(t, IP_ADDRESSES, () => ({ spec: { parentRef } }), { names });
});

conforms("0f05d2", "the cluster has its ServiceCIDR, and others take every verb, and a status", async (t) => {
  await expectDiscovered(t, SERVICE_CIDRS, ["status"]);
  const own = await t.client.get(SERVICE_CIDRS, { name: "kubernetes" }, { subresource: "status" });
  expect(own).toMatchObject({ kind: "ServiceCIDR", status: { conditions: [{ type: "Ready", status: "True" }] } });
  expect((await t.list(SERVICE_CIDRS)).map(({ metadata }) => metadata.uid)).toContain(own.metadata.uid);

  await using watch = await t.record(SERVICE_CIDRS);
  const [names, labelSelector] = [[t.unique("one"), t.unique("two")], `trial=${t.namespace}`];
  for (const [index, name] of names.entries()) {
    // Not of the cluster's first family, or other tests' Services would get addresses in it, and hold it.
    const cidrs = [own.spec.cidrs[0].includes(":") ? `203.0.113.${16 * index}/28` : `2001:db8:${index + 1}::/124`];
    await t.create(SERVICE_CIDRS, name, { metadata: { labels: { trial: t.namespace } }, spec: { cidrs } });
    await t.until(SERVICE_CIDRS, name, {
      spec: { cidrs },
      status: { conditions: [{ type: "Ready", status: "True" }] },
    });
  }
  expect(namesOf(await t.list(SERVICE_CIDRS, labelSelector))).toEqual(names);
  const [first] = names;
  await t.patch(SERVICE_CIDRS, first, { metadata: { annotations: { patched: "yes" } } });
  await t.update(SERVICE_CIDRS, first, ({ metadata }) => Object.assign(metadata.annotations, { updated: "yes" }));
  const { conditions } = (await t.get(SERVICE_CIDRS, first)).status;
  const [patched, updated] = ["Patched", "Updated"].map((type) => ({ conditions: [...conditions, condition(type)] }));
  await expectStatusWrites(t, SERVICE_CIDRS, first, patched, updated);

  // Together, since each lingers for ten seconds.
  await t.delete(SERVICE_CIDRS, first);
  await t.client.deleteCollection(SERVICE_CIDRS, { labelSelector, fieldSelector: `metadata.name!=${first}` });
  await t.untilCount(SERVICE_CIDRS, 0, labelSelector);
  await t.eventually(async () => {
    const changes = (await watch.seen()).filter(({ object }) => object.metadata.name === first);
    expect([...new Set(changes.map(({ type }) => type))]).toEqual(["ADDED", "MODIFIED", "DELETED"]);
    expect(changes.at(-1).object.metadata.annotations).toEqual({ patched: "yes", updated: "yes" });
  });
});

conforms("1aae63", "a Service's status can be read, patched and updated, as a watch sees", async (t) => {
  await using watch = await t.record(SERVICES);
  // Of a class that no controller serves, so the status stays ours.
  const spec = { type: "LoadBalancer", loadBalancerClass: "conformance.proa.test/none", ports: [{ port: 80 }] };
  await t.create(SERVICES, "web", { spec });
  const [patched, updated] = [balancedAt("203.0.113.201"), { conditions: [condition("Updated")] }];
  await expectStatusWrites(t, SERVICES, "web", patched, updated);
  const metadata = { labels: { step: "patched" } };
  await t.client.patch(SERVICES, t.keyOf(SERVICES, "web"), { type: "strategic", body: { metadata } });
  await t.delete(SERVICES, "web");
  await t.eventually(async () =>
    expect(await watch.seen()).toMatchObject([
      { type: "ADDED", object: { spec } },
      { type: "MODIFIED", object: { status: patched } },
      { type: "MODIFIED", object: { status: { ...patched, ...updated } } },
      { type: "MODIFIED", object: { metadata } },
      { type: "DELETED", object: { metadata } },
    ]),
  );
});

conforms("fc1c34", "deleting Services by a label spares the others", async (t) => {
  for (const [name, fate] of Object.entries({ one: "go", two: "go", three: "stay" })) {
    await t.create(SERVICES, name, { metadata: { labels: { fate } }, spec: { ports: [{ port: 80 }] } });
  }
  expect(namesOf(await t.list(SERVICES))).toEqual(["one", "three", "two"]);
  await t.client.deleteCollection(SERVICES, { namespace: t.namespace, labelSelector: "fate=go" });
  expect(namesOf(await t.list(SERVICES))).toEqual(["three"]);
});

conforms("788ce8", "Endpoints take every verb, and a patch gives them another address and port", (t) => {
  const subsetsOf = (ip, port) => [{ addresses: [{ ip }], ports: [{ name: "http", port, protocol: "TCP" }] }];
  return expectEveryVerb(t, ENDPOINTS, () => ({ subsets: subsetsOf("198.51.100.1", 80) }), {
    async between(name) {
      await t.update(ENDPOINTS, name, ({ metadata }) => Object.assign(metadata.labels, { step: "updated" }));
      const subsets = subsetsOf("198.51.100.2", 8080);
      await t.client.patch(ENDPOINTS, t.keyOf(ENDPOINTS, name), { type: "strategic", body: { subsets } });
      expect(await t.list(ENDPOINTS, "step=updated")).toMatchObject([{ metadata: { name }, subsets }]);
    },
  });
});
