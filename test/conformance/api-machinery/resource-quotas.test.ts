import { expect } from "vitest";
import { REPLICA_SETS } from "../../../internal/api/generated/apps-v1.ts";
import {
  CONFIG_MAPS,
  PODS,
  RESOURCE_QUOTAS as QUOTAS,
  REPLICATION_CONTROLLERS,
  SECRETS,
  SERVICES,
} from "../../../internal/api/generated/core-v1.ts";
import { patchStrategically } from "../node/parts.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { NO_NODE, workloadOf } from "../support/workloads.ts";

const DONGLES = "requests.example.com/dongle";
const HARD = {
  pods: "5",
  services: "10",
  "services.nodeports": "1",
  "services.loadbalancers": "1",
  replicationcontrollers: "10",
  resourcequotas: "1",
  configmaps: "10",
  secrets: "10",
  persistentvolumeclaims: "10",
  cpu: "1",
  memory: "500Mi",
  "ephemeral-storage": "50Gi",
  "requests.storage": "10Gi",
  "gold.storageclass.storage.k8s.io/persistentvolumeclaims": "10",
  "gold.storageclass.storage.k8s.io/requests.storage": "10Gi",
  "count/replicasets.apps": "5",
  [DONGLES]: "3",
};
// Upstream mends a status that was written by hand only when it goes over all quotas, every five minutes.
const RECOUNT_WAIT_MS = 7 * 60_000;

const zeroes = (hard) => Object.fromEntries(Object.keys(hard).map((name) => [name, "0"]));
const sized = (cpu, memory) => ({ hard: { cpu, memory } });
const createPod = (t, name, resources, spec = {}) =>
  t.createPod(name, { ...NO_NODE, containers: [container("main", "", { resources })], ...spec });

/** Makes a quota, and returns a function that waits until it counts just so much more than `atFirst`. */
async function createQuota(t, name, spec, atFirst = {}) {
  await t.create(QUOTAS, name, { spec });
  const untilUsed = (more) => {
    const status = { hard: spec.hard, used: { ...zeroes(spec.hard), ...atFirst, ...more } };
    return t.eventually(async () => expect((await t.get(QUOTAS, name)).status).toEqual(status));
  };
  await untilUsed({});
  return untilUsed;
}

// It counts itself, and the ConfigMap with the cluster's CA.
const createWideQuota = (t) => createQuota(t, "wide", { hard: HARD }, { resourcequotas: "1", configmaps: "1" });

conforms("efb685 0dcd1f f866b9 b433f0 233032", "a quota counts objects of each kind as they come and go", async (t) => {
  const untilUsed = await createWideQuota(t);
  for (const [resource, body, used] of [
    [SECRETS, { stringData: { key: "value" } }, { secrets: "1" }],
    [CONFIG_MAPS, { data: { key: "value" } }, { configmaps: "2" }],
    [REPLICATION_CONTROLLERS, workloadOf(REPLICATION_CONTROLLERS, { replicas: 0 }), { replicationcontrollers: "1" }],
    [REPLICA_SETS, workloadOf(REPLICA_SETS, { replicas: 0 }), { "count/replicasets.apps": "1" }],
  ]) {
    await t.create(resource, "counted", body);
    await untilUsed(used);
    await t.delete(resource, "counted");
    await untilUsed({});
  }
});

conforms("64baeb", "a quota counts Services and their node ports, and refuses one too many", async (t) => {
  const untilUsed = await createWideQuota(t);
  const create = (type) => t.create(SERVICES, type.toLowerCase(), { spec: { type, ports: [{ port: 80 }] } });
  await create("ClusterIP");
  await create("NodePort");
  const used = { services: "2", "services.nodeports": "1" };
  await untilUsed(used);
  await expect(create("LoadBalancer")).rejects.toThrow("exceeded quota: wide, requested: services.nodeports=1");
  await untilUsed(used);
  for (const name of ["clusterip", "nodeport"]) await t.delete(SERVICES, name);
  await untilUsed({});
});

conforms("254d58", "a quota counts what a pod asks for, and refuses a pod that does not fit beside it", async (t) => {
  const untilUsed = await createWideQuota(t);
  const dongles = { "example.com/dongle": "2" };
  const amounts = { cpu: "500m", memory: "252Mi", "ephemeral-storage": "30Gi" };
  await createPod(t, "fits", { requests: { ...amounts, ...dongles }, limits: dongles });
  const used = { pods: "1", ...amounts, [DONGLES]: "2" };
  await untilUsed(used);

  const refusal = (name) => ({
    code: 403,
    message: expect.stringContaining(`exceeded quota: wide, requested: ${name}=`),
  });
  const small = { cpu: "100m", memory: "10Mi" };
  await expect(createPod(t, "large", { requests: { ...small, cpu: "600m" } })).rejects.toMatchObject(refusal("cpu"));
  await expect(createPod(t, "greedy", { requests: small, limits: dongles })).rejects.toMatchObject(refusal(DONGLES));
  const shrink = ({ spec }) => Object.assign(spec.containers[0].resources.requests, small);
  await expect(t.update(PODS, "fits", shrink)).rejects.toMatchObject({ code: 422 });
  await untilUsed(used);
  await t.delete(PODS, "fits");
  await untilUsed({});
});

const RESOURCES = { requests: { cpu: "500m", memory: "200Mi" }, limits: { cpu: "1", memory: "400Mi" } };
const computing = (...amounts) =>
  Object.fromEntries(
    ["pods", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"].map((name, index) => [
      name,
      amounts[index],
    ]),
  );

for (const { id, hard, used, pods } of [
  {
    id: "180c89",
    hard: computing("5", "1", "500Mi", "2", "800Mi"),
    used: computing("1", "500m", "200Mi", "1", "400Mi"),
    pods: { Terminating: [RESOURCES, { activeDeadlineSeconds: 3600 }], NotTerminating: [RESOURCES] },
  },
  { id: "dc797c", hard: { pods: "5" }, used: { pods: "1" }, pods: { BestEffort: [{}], NotBestEffort: [RESOURCES] } },
]) {
  const scopes = Object.keys(pods);
  conforms(id, `a pod counts as ${scopes.join(" or as ")}, never as both`, async (t) => {
    const untilUsed = {};
    for (const scope of scopes) untilUsed[scope] = await createQuota(t, scope.toLowerCase(), { hard, scopes: [scope] });
    for (const [own, other] of [scopes, scopes.toReversed()]) {
      await createPod(t, own.toLowerCase(), ...pods[own]);
      await untilUsed[own](used);
      await untilUsed[other]({});
      await t.delete(PODS, own.toLowerCase());
      await untilUsed[own]({});
    }
  });
}

conforms("d48740 37b519", "quotas take every verb, and new limits", (t) =>
  expectEveryVerb(t, QUOTAS, () => ({ spec: sized("1", "500Mi") }), {
    subresources: ["status"],
    async between(name) {
      const [updated, patched] = [sized("2", "1Gi"), sized("2", "750Mi")];
      expect((await t.update(QUOTAS, name, (quota) => Object.assign(quota, { spec: updated }))).spec).toEqual(updated);
      await t.until(QUOTAS, name, { spec: updated, status: updated });
      const patch = { spec: { hard: { memory: "750Mi" } } };
      expect((await patchStrategically(t, QUOTAS, name, patch)).spec).toEqual(patched);
      await t.until(QUOTAS, name, { spec: patched, status: patched });
    },
  }),
);

conforms("cba7ab", "a quota's status can be written, leaves the spec alone, and is put right again", async (t) => {
  const [first, second, wrong] = [sized("500m", "500Mi"), sized("1", "1Gi"), sized("2", "2Gi")];
  const patchStatus = (body) => patchStrategically(t, QUOTAS, "quota", body, "status");
  await using quotas = await t.record(QUOTAS);
  await t.create(QUOTAS, "quota", { spec: first });
  const updated = await t.update(QUOTAS, "quota", (quota) => Object.assign(quota, { status: first }), "status");
  expect(updated.status).toEqual(first);

  expect((await patchStrategically(t, QUOTAS, "quota", { spec: second })).spec).toEqual(second);
  expect(await patchStatus({ status: second })).toMatchObject({ status: second });
  const read = await t.client.get(QUOTAS, t.keyOf(QUOTAS, "quota"), { subresource: "status" });
  expect(read).toMatchObject({ spec: second, status: second });

  expect(await patchStatus({ spec: wrong, status: wrong })).toMatchObject({ spec: second, status: wrong });
  await t.eventually(async () => expect((await t.get(QUOTAS, "quota")).status).toMatchObject(second), RECOUNT_WAIT_MS);
  const limits = (await quotas.seen()).flatMap(({ object }) => object.status.hard?.cpu ?? []);
  expect([...new Set(limits)]).toEqual(["500m", "1", "2"]);
});
