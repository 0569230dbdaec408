import { expect, test } from "vitest";
import { REPLICA_SETS } from "../../internal/api/generated/apps-v1.ts";
import { PODS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../internal/api/generated/discovery-v1.ts";
import { podOf, workloadOf } from "../support/scenario.ts";
import { SLOW_TO_STOP, UNREADY_IMAGE } from "../support/simulated-nodes.ts";

const serviceOf = (spec = {}) => ({ spec: { selector: { app: "web" }, ports: [{ port: 80 }], ...spec } });
const slices = (s, name = "web") => s.list(ENDPOINT_SLICES, `kubernetes.io/service-name=${name}`);
const endpoints = async (s, name = "web") => (await slices(s, name)).flatMap((slice) => slice.endpoints ?? []);
const conditions = async (s, name = "web") =>
  Object.fromEntries((await endpoints(s, name)).map((endpoint) => [endpoint.targetRef.name, endpoint.conditions]));

export function endpointSliceScenarios(open) {
  test("follows a pod from its start to its end, and goes with the Service", async () => {
    const s = await open();
    await s.create(SERVICES, "web", { metadata: { labels: { team: "a" } }, ...serviceOf() });
    const [placeholder] = await s.untilCount(ENDPOINT_SLICES, 1);
    expect(placeholder.endpoints ?? []).toEqual([]);
    expect(placeholder.metadata).toMatchObject({
      generateName: "web-",
      ownerReferences: [{ kind: "Service", controller: true }],
    });
    expect(placeholder.metadata.labels).toEqual({
      team: "a",
      "kubernetes.io/service-name": "web",
      "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
    });

    await s.create(PODS, "a", podOf("one", { metadata: { annotations: { [SLOW_TO_STOP]: "yes" } } }));
    const { metadata, spec, status } = await s.until(PODS, "a", { status: { phase: "Running" } });
    const endpoint = {
      addresses: [status.podIP],
      conditions: { ready: true, serving: true, terminating: false },
      targetRef: { kind: "Pod", namespace: s.namespace, name: "a", uid: metadata.uid },
      nodeName: spec.nodeName,
      zone: spec.nodeName,
    };
    await expect.poll(() => endpoints(s)).toEqual([endpoint]);
    const ports = [{ name: "", port: 80, protocol: "TCP" }];
    expect(await slices(s)).toMatchObject([
      { metadata: { uid: placeholder.metadata.uid }, addressType: "IPv4", ports },
    ]);

    await s.delete(PODS, "a");
    await expect.poll(() => conditions(s)).toEqual({ a: { ready: false, serving: true, terminating: true } });
    await s.patch(PODS, "a", { metadata: { annotations: null } });
    await expect.poll(() => endpoints(s)).toEqual([]);
    await s.delete(SERVICES, "web");
    await s.untilCount(ENDPOINT_SLICES, 0);
  });

  test("resolves a named port on each pod", async () => {
    const s = await open();
    for (const containerPort of [8080, 9090]) {
      const containers = [{ name: "main", image: "one", ports: [{ name: "http", containerPort }] }];
      await s.create(PODS, `p${containerPort}`, podOf("one", { spec: { containers } }));
    }
    await s.create(
      SERVICES,
      "web",
      serviceOf({ ports: [{ name: "front", port: 80, targetPort: "http", appProtocol: "http" }] }),
    );
    const byPod = async () =>
      Object.fromEntries((await slices(s)).map((slice) => [slice.endpoints?.[0]?.targetRef.name, slice.ports]));
    const port = { name: "front", protocol: "TCP", appProtocol: "http" };
    await expect.poll(byPod).toEqual({ p8080: [{ ...port, port: 8080 }], p9090: [{ ...port, port: 9090 }] });
  });

  test("a headless Service gets hostnames, and unready addresses if it asks", async () => {
    const s = await open();
    await s.create(PODS, "a", podOf(UNREADY_IMAGE, { spec: { hostname: "first", subdomain: "peers" } }));
    await s.create(SERVICES, "web", serviceOf());
    await s.create(SERVICES, "peers", serviceOf({ clusterIP: "None", ports: [], publishNotReadyAddresses: true }));
    await expect.poll(() => conditions(s)).toEqual({ a: { ready: false, serving: false, terminating: false } });
    await expect
      .poll(() => endpoints(s, "peers"))
      .toMatchObject([{ hostname: "first", conditions: { ready: true, serving: false } }]);
    expect((await endpoints(s))[0].hostname).toBeUndefined();
    expect((await slices(s, "peers"))[0].metadata.labels["service.kubernetes.io/headless"]).toBe("");
  });

  test("hints at the zone when traffic should stay close", async () => {
    const s = await open();
    await s.create(PODS, "a", podOf());
    await s.create(SERVICES, "web", serviceOf({ trafficDistribution: "PreferSameNode" }));
    const { spec } = await s.until(PODS, "a", { status: { phase: "Running" } });
    const near = [{ name: spec.nodeName }];
    await expect.poll(() => endpoints(s)).toMatchObject([{ hints: { forZones: near, forNodes: near } }]);
  });

  test("holds at most 100 endpoints in a slice, and restores a slice that is deleted", async () => {
    const s = await open();
    await s.create(REPLICA_SETS, "web", workloadOf(105));
    await s.until(REPLICA_SETS, "web", { status: { readyReplicas: 105 } });
    await s.create(SERVICES, "web", serviceOf());
    const lengths = async () => (await slices(s)).map((slice) => slice.endpoints?.length).sort((a, b) => a - b);
    await expect.poll(lengths).toEqual([5, 100]);
    await s.delete(ENDPOINT_SLICES, (await slices(s)).find((slice) => slice.endpoints.length === 5).metadata.name);
    await expect.poll(lengths).toEqual([5, 100]);
  });
}
