import { expect, test } from "vitest";
import { NAMESPACES, PODS } from "../../internal/api/generated/core-v1.ts";
import { RESOURCE_CLAIMS, RESOURCE_SLICES } from "../../internal/api/generated/resource-v1.ts";
import { devicesHeldBy, mostAtOnce } from "../support/scenario-claims.ts";
import { SUCCEEDING_IMAGE } from "../support/simulated-nodes.ts";
import { inZone, NODE_A, NODE_B } from "../support/simulated-storage.ts";

const FULL = "2 cannot allocate all claims";
export const FROM_TEMPLATE = { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "gpu" }] };

export function deviceScenarios(openPlain): void {
  /** With a class, and these devices on the second node. */
  const open = async (devices, deviceClass = {}) => {
    const { c, s } = await openPlain();
    await c.addDeviceClass(deviceClass);
    if (devices) await c.addSlice("b", devices, { nodeName: NODE_B });
    /** Makes a claim and a pod for it. */
    const ask = async (name, requests, rest) => {
      await c.addDeviceClaim(name, requests, rest);
      await c.addPod(name, { devices: [name] });
    };
    return { c, s, ask, attributes: `device.attributes["${c.deviceDriver}"]` };
  };

  test("a claim gets a device on its pod's node, and gives it up with its last pod", async () => {
    const { c, s, ask } = await open({ gpu: {} });
    await ask("first");
    expect(await c.nodeOf("first")).toBe(NODE_B);
    const { metadata, status } = await s.get(RESOURCE_CLAIMS, "first");
    expect(metadata.finalizers).toEqual(["resource.kubernetes.io/delete-protection"]);
    expect(status).toEqual({
      allocation: {
        devices: { results: [{ request: "one", driver: c.deviceDriver, pool: "b", device: "gpu" }] },
        nodeSelector: {
          nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [NODE_B] }] }],
        },
      },
      reservedFor: [{ resource: "pods", name: "first", uid: (await s.get(PODS, "first")).metadata.uid }],
    });

    await c.addPod("sharer", { devices: ["first"] });
    await c.addPod("unscheduled", { devices: ["first"], nodeName: NODE_B });
    expect(await c.nodeOf("sharer")).toBe(NODE_B);
    await ask("second");
    await c.untilRefused("second", `${FULL}. still not schedulable`);
    await c.removePod("first");
    const consumers = async () =>
      (await s.get(RESOURCE_CLAIMS, "first")).status.reservedFor.map(({ name }) => name).sort();
    await expect.poll(consumers).toEqual(["sharer", "unscheduled"]);
    for (const name of ["sharer", "unscheduled"]) await c.removePod(name);
    expect(await c.devicesOf("second")).toBe("one=gpu");
    await expect.poll(async () => (await s.get(RESOURCE_CLAIMS, "first")).metadata.finalizers).toBeUndefined();
  });

  test("pods that come at once, with claims from a template, never share a device", async () => {
    const { c, s } = await open({ b0: {}, b1: {} });
    await using record = await s.record(RESOURCE_CLAIMS);
    await c.addSlice("a", { a0: {} }, { nodeName: NODE_A });
    const names = [..."abcdefghi"];
    const containers = [{ name: "main", image: SUCCEEDING_IMAGE }];
    await Promise.all(names.map((name) => c.addPod(name, { ...FROM_TEMPLATE, containers, restartPolicy: "Never" })));
    await s.untilEvent("a", expect.stringMatching("^Warning FailedResourceClaimCreation PodResourceClaim gpu: "));
    await c.addTemplate("gpu", { labels: { a: "b" } });
    for (const name of names) await s.until(PODS, name, { status: { phase: "Succeeded" } });
    await s.untilCount(RESOURCE_CLAIMS, 0);
    const changes = await record.seen();
    expect(mostAtOnce(changes, devicesHeldBy)).toBe(1);
    const { metadata, status } = await s.get(PODS, "a");
    expect(status.resourceClaimStatuses).toEqual([
      { name: "gpu", resourceClaimName: expect.stringMatching(/^a-gpu-/) },
    ]);
    const made = changes.find(
      ({ object }) => object.metadata.name === status.resourceClaimStatuses[0].resourceClaimName,
    );
    expect(made.object.metadata).toMatchObject({
      labels: { a: "b" },
      annotations: { "resource.kubernetes.io/pod-claim-name": "gpu" },
      ownerReferences: [{ kind: "Pod", uid: metadata.uid, controller: true }],
    });
  });

  test("selectors read attributes of each type, capacities, and other domains", async () => {
    const device = (int, string, version, value, more = {}) => ({
      attributes: { cores: { int }, model: { string }, firmware: { version }, fast: { bool: int > 1 }, ...more },
      capacity: { memory: { value } },
    });
    const { c, ask, attributes } = await open({
      d0: device(1, "x", "1.0.0", "1Gi"),
      d1: device(1, "x", "1.0.0", "1Gi", { "other.example/bus": { string: "pci" } }),
      d2: device(1, "x", "1.10.0", "1Gi"),
      d3: device(1, "x", "1.0.0", "8Gi"),
      d4: device(2, "y", "1.0.0", "1Gi"),
    });
    await ask("all", [
      c.request("plain", { where: `cel.bind(a, ${attributes}, a.cores == 2 && a.model == "y" && a.fast)` }),
      c.request("memory", { where: `device.capacity["${c.deviceDriver}"].memory.isGreaterThan(quantity("4Gi"))` }),
      c.request("version", { where: `${attributes}.firmware.isGreaterThan(semver("1.9.0"))` }),
      c.request("domain", { where: 'has(device.attributes["other.example"].bus)' }),
    ]);
    expect(await c.devicesOf("all")).toBe("plain=d4 memory=d3 version=d2 domain=d1");
  });

  test("a selector that fails on a device stops its pod, and says why", async () => {
    const { c, s, ask, attributes } = await open({ gpu: {} });
    await ask("bad", [c.request("one", { where: `${attributes}.missing == 1` })]);
    await c.untilRefused("bad", "CEL runtime error: no such key: missing");
    await s.delete(PODS, "bad");
  });

  test("a constraint makes the search take back its first choice", async () => {
    const on = (int) => ({ attributes: { numa: { int } } });
    const { c, ask } = await open({ d0: on(0), d1: {}, d2: on(1), d3: on(0), d4: on(1), d5: on(1) });
    const constraints = [{ requests: ["one", "two"], matchAttribute: `${c.deviceDriver}/numa` }];
    await ask("near", [c.request("one"), c.request("two", { count: 2 }), c.request("any")], { constraints });
    expect(await c.devicesOf("near")).toBe("one=d2 two=d4 two=d5 any=d0");
  });

  test("the first subrequest that can be met is taken, with the configuration that is meant for it", async () => {
    const opaque = (level) => ({ driver: "any.proa.example", parameters: { level } });
    const { c, s, ask } = await open({ d0: {}, d1: {} }, { config: [{ opaque: opaque("class") }] });
    const firstAvailable = [3, 2, 1].map((count) => ({ name: `of-${count}`, deviceClassName: c.name, count }));
    const config = [undefined, "gpu", "gpu/of-3", "gpu/of-2"].map((name) => ({
      requests: name && [name],
      opaque: opaque(name ?? "all"),
    }));
    await ask("best", [{ name: "gpu", firstAvailable }], { config });
    expect(await c.devicesOf("best")).toBe("gpu/of-2=d0 gpu/of-2=d1");
    expect((await s.get(RESOURCE_CLAIMS, "best")).status.allocation.devices.config).toEqual([
      { source: "FromClass", requests: ["gpu/of-2"], opaque: opaque("class") },
      { source: "FromClaim", opaque: opaque("all") },
      { source: "FromClaim", requests: ["gpu"], opaque: opaque("gpu") },
      { source: "FromClaim", requests: ["gpu/of-2"], opaque: opaque("gpu/of-2") },
    ]);
  });

  test("a claim for all devices waits until all are free; admin access neither waits nor takes", async () => {
    const { c, s, ask } = await open({ d0: {}, d1: {} });
    const labels = { "resource.kubernetes.io/admin-access": "true" };
    await s.patch(NAMESPACES, c.name, { metadata: { labels } });
    await ask("one");
    await c.nodeOf("one");
    await ask("all", [c.request("all", { allocationMode: "All" })]);
    await c.untilRefused("all", FULL);
    await ask("admin", [c.request("all", { allocationMode: "All", adminAccess: true })]);
    expect(await c.devicesOf("admin")).toBe("all=d0 all=d1");
    await s.until(RESOURCE_CLAIMS, "admin", {
      status: { allocation: { devices: { results: [{ adminAccess: true }, {}] } } },
    });
    await c.removePod("one");
    expect(await c.devicesOf("all")).toBe("all=d0 all=d1");
  });

  test("a pod waits for its class and for a slice, and only a pool's latest generation counts", async () => {
    const { c, s } = await openPlain();
    await c.addDeviceClaim("gpu");
    await c.addPod("web", { devices: ["gpu"] });
    await c.untilRefused("web", `request one: device class ${c.name} does not exist`);
    const pool = (generation) => ({ nodeName: NODE_A, pool: { name: "a", generation, resourceSliceCount: 1 } });
    await c.addSlice("new", {}, pool(2));
    await c.addSlice("old", { stale: {} }, pool(1));
    await c.addDeviceClass();
    await c.untilRefused("web", FULL);
    await s.patch(RESOURCE_SLICES, c.global("new"), { spec: { devices: [{ name: "fresh" }] } });
    expect([await c.devicesOf("gpu"), await c.nodeOf("web")]).toEqual(["one=fresh", NODE_A]);
  });

  test("devices on the network tie a claim to the nodes that reach them", async () => {
    const { c, s, ask } = await open();
    await c.addSlice("everywhere", { anywhere: {} }, { allNodes: true });
    await ask("first");
    await c.nodeOf("first");
    await c.addSlice("zonal", { near: {} }, { nodeSelector: inZone(NODE_B) });
    await ask("second");
    expect(await c.nodeOf("second")).toBe(NODE_B);
    const selectorOf = async (name) => (await s.get(RESOURCE_CLAIMS, name)).status.allocation.nodeSelector;
    expect([await selectorOf("first"), await selectorOf("second")]).toEqual([undefined, inZone(NODE_B)]);
    await c.addPod("far", { devices: ["second"], on: NODE_A });
    await c.untilRefused("far", "1 resourceclaim not available on the node");
  });

  test("an unused claim whose devices are out of its pod's reach gets others", async () => {
    const { c, s } = await open({ b0: {} });
    await c.addDeviceClaim("gpu");
    const results = [{ request: "one", driver: c.deviceDriver, pool: "a", device: "a0" }];
    const allocation = { devices: { results }, nodeSelector: inZone(NODE_A) };
    await s.patch(RESOURCE_CLAIMS, "gpu", { status: { allocation } }, "status");
    await c.addPod("web", { devices: ["gpu"], on: NODE_B });
    expect([await c.nodeOf("web"), await c.devicesOf("gpu")]).toEqual([NODE_B, "one=b0"]);
  });

  test("a deleted claim keeps its device for as long as its pod runs", async () => {
    const { c, s, ask } = await open({ gpu: {} });
    await ask("first");
    await c.nodeOf("first");
    await s.delete(RESOURCE_CLAIMS, "first");
    await ask("second");
    await c.untilRefused("second", FULL);
    await c.removePod("first");
    await s.untilGone(RESOURCE_CLAIMS, "first");
    await c.nodeOf("second");
  });
}
