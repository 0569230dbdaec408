import { expect } from "vitest";
import { ENDPOINTS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../internal/api/generated/discovery-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container, webContainer } from "../support/containers.ts";
import { expectDiscovered } from "../support/verbs.ts";
import {
  lineOf,
  linesOfEndpoints,
  linesOfSlices,
  MANAGED_BY,
  SERVICE_NAME,
  slicesOf,
  untilListed,
} from "./endpoint-lists.ts";
import { createService, entrancesOf, untilMet, WEB } from "./peers.ts";

conforms("798b97 5eac6c 9517f4", "the Service `kubernetes` is listed, and leads to the API servers", async (t) => {
  await expectDiscovered(t, ENDPOINT_SLICES);
  const key = { namespace: "default", name: "kubernetes" };
  const service = await t.client.get(SERVICES, key);
  expect(service.spec.ports).toMatchObject([{ name: "https", port: 443, protocol: "TCP" }]);
  expect((await t.client.list(SERVICES)).items.map(({ metadata }) => metadata.uid)).toContain(service.metadata.uid);

  const servers = linesOfEndpoints(await t.client.get(ENDPOINTS, key));
  expect(servers).not.toEqual([]);
  const selection = { namespace: "default", labelSelector: `${SERVICE_NAME}=kubernetes` };
  expect(linesOfSlices((await t.client.list(ENDPOINT_SLICES, selection)).items)).toEqual(servers);
});

conforms("8e3751", "a Service that selects no pod has empty Endpoints and a slice, which go with it", async (t) => {
  await expectDiscovered(t, ENDPOINT_SLICES);
  await createService(t, "web");
  const [slice] = await untilListed(t, "web", []);
  expect(slice.metadata.labels[MANAGED_BY]).toBe("endpointslice-controller.k8s.io");
  await t.delete(SERVICES, "web");
  await t.untilGone(ENDPOINTS, "web");
  await t.untilCount(ENDPOINT_SLICES, 0);
});

conforms("ef5b0e", "slices list the selected pods by number or name of port, and come back if deleted", async (t) => {
  await expectDiscovered(t, ENDPOINT_SLICES);
  const start = (name, containerPort) => {
    const containers = [container("main", "", { ports: [{ name: "front", containerPort }] })];
    return t.startPod(name, { containers }, { labels: { ...WEB, name } });
  };
  const [one, two] = await Promise.all([start("one", 3000), start("two", 3001)]);
  const create = (name, selector, targetPort) =>
    createService(t, name, {
      selector,
      publishNotReadyAddresses: true,
      ports: [{ name: "http", port: 80, targetPort }],
    });
  await create("numbered", { name: "one" }, 3000);
  await create("named", WEB, "front");
  await create("unmatched", { name: "three" }, 3000);

  const targetRef = { kind: "Pod", namespace: t.namespace, name: "one", uid: one.metadata.uid };
  expect(await untilListed(t, "numbered", [lineOf(one, 3000)])).toMatchObject([
    { ports: [{ name: "http", protocol: "TCP", port: 3000 }], endpoints: [{ targetRef, nodeName: one.spec.nodeName }] },
  ]);
  expect(await untilListed(t, "unmatched", [])).toHaveLength(1);
  const both = [lineOf(one, 3000), lineOf(two, 3001)];
  const slices = await untilListed(t, "named", both);
  expect((await t.get(ENDPOINTS, "named")).subsets).toHaveLength(2);
  for (const { metadata } of slices) await t.delete(ENDPOINT_SLICES, metadata.name);
  await untilListed(t, "named", both);
});

conforms("6300b9", "a user's Endpoints are mirrored into a slice as they come, change and go", async (t) => {
  await expectDiscovered(t, ENDPOINT_SLICES);
  await createService(t, "own", { selector: undefined });
  const subsetsOf = (ip) => [{ addresses: [{ ip }], ports: [{ name: "http", port: 80 }] }];
  await t.create(ENDPOINTS, "own", { subsets: subsetsOf("198.51.100.1") });
  expect(await untilListed(t, "own", ["- 198.51.100.1 80"])).toMatchObject([
    { metadata: { labels: { [MANAGED_BY]: "endpointslicemirroring-controller.k8s.io" } } },
  ]);
  await t.update(ENDPOINTS, "own", (endpoints) => Object.assign(endpoints, { subsets: subsetsOf("198.51.100.2") }));
  expect(await untilListed(t, "own", ["- 198.51.100.2 80"])).toHaveLength(1);
  await t.delete(ENDPOINTS, "own");
  await t.eventually(async () => expect(await slicesOf(t, "own")).toEqual([]));
});

conforms("2a1a14 7fac32", "a Service's ports may each have a slice of a user's, to one pod or to two", async (t) => {
  const [one, two] = await Promise.all([
    t.startPod("one", { containers: [webContainer("first", 8090), webContainer("second", 8091)] }),
    t.startPod("two", { containers: [webContainer("main", 8091)] }),
    t.startPod("client", { containers: [container("main")] }),
  ]);
  for (const [name, pods] of Object.entries({ same: [one, one], apart: [one, two] })) {
    const ports = pods.map((_, index) => ({ name: `port-${index}`, port: 80 + index }));
    const service = await createService(t, name, { selector: undefined, ports });
    for (const [index, { status }] of pods.entries()) {
      await t.create(ENDPOINT_SLICES, `${name}-${index}`, {
        metadata: { labels: { [SERVICE_NAME]: name, [MANAGED_BY]: "conformance.proa.test" } },
        addressType: service.spec.ipFamilies[0],
        endpoints: [{ addresses: [status.podIP], conditions: { ready: true } }],
        ports: [{ name: `port-${index}`, port: 8090 + index }],
      });
    }
    for (const [index, { metadata }] of pods.entries()) {
      const entrances = await entrancesOf(t, { ...service, spec: { ...service.spec, ports: [ports[index]] } });
      await untilMet(t, "client", entrances, [metadata.name]);
    }
    expect(await t.get(ENDPOINTS, name)).toBeUndefined();
  }
});
