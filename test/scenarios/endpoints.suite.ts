import { expect, test } from "vitest";
import { ENDPOINTS, PODS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../internal/api/generated/discovery-v1.ts";
import { podOf } from "../support/scenario.ts";
import { SLOW_TO_STOP, UNREADY_IMAGE } from "../support/simulated-nodes.ts";

const selector = { app: "web" };
const MIRRORED = "endpointslice.kubernetes.io/managed-by=endpointslicemirroring-controller.k8s.io";

/** Each subset as "ports | ready pods | other pods". */
async function subsetsOf(s) {
  const pods = (addresses = []) => addresses.map(({ targetRef }) => targetRef.name).sort();
  const ports = (all = []) => all.map(({ port }) => port).sort();
  const subsets = (await s.get(ENDPOINTS, "web"))?.subsets ?? [];
  return subsets.map((it) => `${ports(it.ports)} | ${pods(it.addresses)} | ${pods(it.notReadyAddresses)}`).sort();
}

export function endpointsScenarios(open) {
  test("list a Service's pods by readiness, drop those that are stopping, and go with the Service", async () => {
    const s = await open();
    await s.create(SERVICES, "web", { metadata: { labels: { tier: "a" } }, spec: { selector, ports: [{ port: 80 }] } });
    const labels = { tier: "a", "endpoints.kubernetes.io/managed-by": "endpoint-controller" };
    expect((await s.until(ENDPOINTS, "web", {})).metadata.labels).toEqual(labels);
    const metadata = { annotations: { [SLOW_TO_STOP]: "yes" } };
    await s.create(PODS, "a", podOf("one", { metadata, spec: { hostname: "first", subdomain: "web" } }));
    await s.create(PODS, "b", podOf(UNREADY_IMAGE));
    await expect.poll(() => subsetsOf(s)).toEqual(["80 | a | b"]);
    const pod = await s.get(PODS, "a");
    const [{ addresses, ports }] = (await s.get(ENDPOINTS, "web")).subsets;
    const targetRef = { kind: "Pod", namespace: s.namespace, name: "a", uid: pod.metadata.uid };
    expect(addresses).toEqual([{ ip: pod.status.podIP, hostname: "first", nodeName: pod.spec.nodeName, targetRef }]);
    expect(ports).toEqual([{ port: 80, protocol: "TCP" }]);

    await s.delete(PODS, "a");
    await expect.poll(() => subsetsOf(s)).toEqual(["80 |  | b"]);
    await s.patch(SERVICES, "web", { spec: { publishNotReadyAddresses: true } });
    await expect.poll(() => subsetsOf(s)).toEqual(["80 | a,b | "]);
    await s.delete(SERVICES, "web");
    await s.untilGone(ENDPOINTS, "web");
  });

  test("group ports by the pods that have them", async () => {
    const s = await open();
    const listening = (containerPort) =>
      podOf("one", {
        spec: { containers: [{ name: "main", image: "one", ports: [{ name: "http", containerPort }] }] },
      });
    await s.create(PODS, "a", listening(8080));
    await s.create(PODS, "b", listening(9090));
    await s.create(PODS, "c", podOf());
    const ports = [
      { name: "named", port: 80, targetPort: "http" },
      { name: "one", port: 81 },
      { name: "two", port: 82 },
    ];
    await s.create(SERVICES, "web", { spec: { selector, ports } });
    await expect.poll(() => subsetsOf(s)).toEqual(["8080 | a | ", "81,82 | a,b,c | ", "9090 | b | "]);
  });

  test("list the pods of a headless Service that has no ports", async () => {
    const s = await open();
    await s.create(PODS, "a", podOf());
    await s.create(SERVICES, "web", { spec: { selector, clusterIP: "None" } });
    await expect.poll(() => subsetsOf(s)).toEqual([" | a | "]);
    await s.until(ENDPOINTS, "web", { metadata: { labels: { "service.kubernetes.io/headless": "" } } });
  });

  test("that a user writes are mirrored into slices, until they opt out", async () => {
    const s = await open();
    const mirrored = async () =>
      (await s.list(ENDPOINT_SLICES, MIRRORED))
        .map(({ addressType, ports, endpoints }) => {
          const members = endpoints.map(({ addresses, conditions }) => `${addresses}=${conditions.ready}`).sort();
          return `${addressType} ${ports.map(({ name, port }) => `${name}:${port}`)} ${members}`;
        })
        .sort();
    const subset = { addresses: [{ ip: "192.0.2.1" }, { ip: "2001:db8::1" }], ports: [{ port: 5432 }] };
    await s.create(ENDPOINTS, "db", {
      metadata: { labels: { tier: "data" }, annotations: { note: "kept" } },
      subsets: [{ ...subset, notReadyAddresses: [{ ip: "192.0.2.2" }] }],
    });
    await s.create(SERVICES, "db", { spec: { ports: [{ port: 5432 }] } });
    await expect.poll(mirrored).toEqual(["IPv4 :5432 192.0.2.1=true,192.0.2.2=false", "IPv6 :5432 2001:db8::1=true"]);
    expect((await s.list(ENDPOINT_SLICES, MIRRORED))[0].metadata).toMatchObject({
      generateName: "db-",
      labels: { tier: "data", "kubernetes.io/service-name": "db" },
      annotations: { note: "kept" },
      ownerReferences: [{ kind: "Endpoints", name: "db", controller: true }],
    });
    await s.patch(ENDPOINTS, "db", { subsets: [{ addresses: [{ ip: "192.0.2.3" }], ports: [{ port: 5433 }] }] });
    await expect.poll(mirrored).toEqual(["IPv4 :5433 192.0.2.3=true"]);
    await s.patch(ENDPOINTS, "db", { metadata: { labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } } });
    await expect.poll(mirrored).toEqual([]);
    await s.delete(SERVICES, "db");
    await s.untilGone(ENDPOINTS, "db");
  });
}
