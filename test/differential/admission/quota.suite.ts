import { test } from "vitest";
import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { LOCAL_SUBJECT_ACCESS_REVIEWS } from "../../../internal/api/generated/authorization-v1.ts";
import {
  CONFIG_MAPS,
  EVENTS,
  PERSISTENT_VOLUME_CLAIMS,
  PODS,
  RESOURCE_QUOTAS,
  SECRETS,
  SERVICES,
} from "../../../internal/api/generated/core-v1.ts";
import { RESOURCE_CLAIMS } from "../../../internal/api/generated/resource-v1.ts";
import { STORAGE_CLASSES } from "../../../internal/api/generated/storage-v1.ts";
import { containers, dryCreate, make, until } from "../access/setup.ts";
import { Api } from "../support/api.ts";
import { claimOf, podOf } from "./objects.ts";

const message = /(exceeded quota|failed quota|status unknown for quota).*/;
const hideObject = (outcome) => {
  if (outcome.code < 300) outcome.body = undefined;
};
const options = { message, mask: hideObject };

/** No controller runs, so the script writes the status. With `used` at `hard`, a refusal shows what was asked for. */
async function setQuota(api, name, hard, { used = hard, ...spec } = {}) {
  await make(api, RESOURCE_QUOTAS, name, { spec: { hard, ...spec }, status: { hard, used } });
  await untilQuotasAreKnown(api);
}

let marks = 0;

// Upstream learns of quotas in order, so a later one in another namespace shows that it knows the earlier.
async function untilQuotasAreKnown(api) {
  const other = new Api(api.server, "kube-public");
  const name = `mark-${++marks}`;
  const hard = { secrets: "0" };
  await make(other, RESOURCE_QUOTAS, name, { spec: { hard } });
  const probe = () => dryCreate(other, SECRETS, {});
  // It may answer from a list of its own at first. A change to the status reaches it only by its cache.
  await probe();
  await other.patch(other.path(RESOURCE_QUOTAS, `${name}/status`), "merge", { status: { hard, used: hard } });
  await until(probe, ({ text }) => text.includes(`exceeded quota: ${name},`));
  await other.delete(other.path(RESOURCE_QUOTAS, name));
  await until(probe, ({ status }) => status === 201);
}

const zeros = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, "0"]));
const sized = (cpu, more?) => ({
  requests: { cpu, memory: "64Mi", ...more },
  limits: { cpu: "2", memory: "1Gi", ...more },
});

export function quotaSuite(pair) {
  test("a pod is charged for what it needs at its peak", () =>
    pair.agree(async (api) => {
      const names = `pods count/pods cpu memory ephemeral-storage requests.cpu requests.memory requests.ephemeral-storage
        limits.cpu limits.memory limits.ephemeral-storage hugepages-2Mi requests.hugepages-2Mi requests.example.com/gpu
        limits.example.com/gpu example.com/gpu requests.kubernetes.io/a`;
      await setQuota(api, "none", zeros(names));
      const pods = [
        podOf([{}]),
        podOf([{ requests: { cpu: "1" } }, { limits: { memory: "1Gi" } }], [{}]),
        podOf([sized("0")]),
        podOf([sized("100m"), sized("1500u")]),
        podOf([
          sized("100m", {
            "ephemeral-storage": "1G",
            "hugepages-2Mi": "4Mi",
            "example.com/gpu": "2",
            "kubernetes.io/a": "1",
          }),
        ]),
        podOf([sized("100m")], [sized("1")]),
        podOf([sized("100m")], [{ ...sized("200m"), restartPolicy: "Always" }, sized("1")]),
        podOf([{}], [], { resources: sized("1") }),
        podOf([sized("100m")], [], { resources: { limits: { cpu: "3" } } }),
      ];
      for (const pod of pods) await dryCreate(api, PODS, pod, options);
    }));

  test("a scope chooses the pods and claims that count", () =>
    pair.agree(async (api) => {
      const term = { topologyKey: "a" };
      const affinity = (kind, more) => ({
        affinity: { [kind]: { requiredDuringSchedulingIgnoredDuringExecution: [{ ...term, ...more }] } },
      });
      const pods = [
        podOf([{}]),
        podOf([sized("1")]),
        podOf([{}], [], { resources: sized("1") }),
        ...[
          { activeDeadlineSeconds: 1 },
          { priorityClassName: "system-node-critical" },
          { priorityClassName: "system-cluster-critical" },
          affinity("podAffinity", {}),
          affinity("podAffinity", { namespaces: [api.namespace] }),
          affinity("podAntiAffinity", { namespaceSelector: {} }),
        ].map((spec) => podOf([{}], [], spec)),
      ];
      const selectors = (scopeName, value) =>
        [["Exists"], ["DoesNotExist"], ["In", [value]], ["NotIn", [value]]].map(([operator, values]) => ({
          scopeSelector: { matchExpressions: [{ scopeName, operator, values }] },
        }));
      const scopes =
        "Terminating,NotTerminating,BestEffort,NotBestEffort,PriorityClass,CrossNamespacePodAffinity,Terminating BestEffort";
      const cases = [
        ...[
          ...scopes.split(",").map((some) => ({ scopes: some.split(" ") })),
          ...selectors("PriorityClass", "system-node-critical"),
        ].map((scope) => [scope, "pods count/configmaps"]),
        ...selectors("VolumeAttributesClass", "fast").map((scope) => [scope, "persistentvolumeclaims"]),
      ];
      for (const [scope, names] of cases) {
        await setQuota(api, "scoped", zeros(names), scope);
        const labelled = (object) => ({ ...options, label: JSON.stringify([scope, object]) });
        for (const pod of pods) await dryCreate(api, PODS, pod, labelled(pod));
        for (const volumeAttributesClassName of [undefined, "fast", "slow"]) {
          await dryCreate(
            api,
            PERSISTENT_VOLUME_CLAIMS,
            claimOf("1Gi", { volumeAttributesClassName }),
            labelled(volumeAttributesClassName),
          );
        }
        await dryCreate(api, CONFIG_MAPS, {}, labelled("ConfigMap"));
        await api.quiet.delete(api.path(RESOURCE_QUOTAS, "scoped"));
      }
    }));

  test("other kinds are charged by count, and by what they hold", () =>
    pair.agree(async (api) => {
      const names = `configmaps count/configmaps count/secrets count/deployments.apps count/events resourcequotas services
        services.nodeports services.loadbalancers persistentvolumeclaims requests.storage count/resourceclaims.resource.k8s.io
        count/localsubjectaccessreviews.authorization.k8s.io gold.storageclass.storage.k8s.io/requests.storage
        gold.storageclass.storage.k8s.io/persistentvolumeclaims gpu.deviceclass.resource.k8s.io/devices`;
      await setQuota(api, "none", zeros(names));
      const ports = [
        { name: "a", port: 1 },
        { name: "b", port: 2 },
      ];
      const labels = { a: "b" };
      const wish = (more) => ({ deviceClassName: "gpu", ...more });
      const devices = [
        [{ exactly: wish({ count: 2 }) }, { exactly: wish() }],
        [{ exactly: wish({ allocationMode: "All" }) }],
        [{ firstAvailable: [wish({ name: "a", count: 2 }), wish({ name: "b", count: 3 })] }],
      ];
      const objects = [
        ...[CONFIG_MAPS, SECRETS, RESOURCE_QUOTAS].map((resource) => [resource, {}]),
        [EVENTS, { involvedObject: { namespace: api.namespace } }],
        [
          LOCAL_SUBJECT_ACCESS_REVIEWS,
          { metadata: { name: "" }, spec: { user: "a", resourceAttributes: { namespace: api.namespace } } },
        ],
        [
          DEPLOYMENTS,
          { spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } } },
        ],
        ...[
          {},
          { type: "NodePort" },
          { type: "LoadBalancer" },
          {
            type: "LoadBalancer",
            allocateLoadBalancerNodePorts: false,
            ports: [ports[0], { ...ports[1], nodePort: 30001 }],
          },
        ].map((spec) => [SERVICES, { spec: { ports, ...spec } }]),
        ...[claimOf("1Gi"), claimOf("1500m"), claimOf("1G", { storageClassName: "gold" })].map((claim) => [
          PERSISTENT_VOLUME_CLAIMS,
          claim,
        ]),
        [
          PERSISTENT_VOLUME_CLAIMS,
          { ...claimOf("1"), metadata: { annotations: { "volume.beta.kubernetes.io/storage-class": "gold" } } },
        ],
        ...devices.map((some) => [
          RESOURCE_CLAIMS,
          { spec: { devices: { requests: some.map((it, index) => ({ name: `r${index}`, ...it })) } } },
        ]),
      ];
      for (const [resource, object] of objects) await dryCreate(api, resource, object, options);
    }));

  test("an update is charged for its growth alone", () =>
    pair.agree(async (api) => {
      const storageClassName = api.namespace;
      await make(api, STORAGE_CLASSES, storageClassName, { provisioner: "a", allowVolumeExpansion: true });
      await make(api, PODS, "a", podOf([sized("500m")]));
      await make(api, SERVICES, "a", { spec: { ports: [{ port: 1 }] } });
      await make(api, PERSISTENT_VOLUME_CLAIMS, "a", {
        ...claimOf("1Gi", { storageClassName }),
        status: { phase: "Bound" },
      });
      const grow = { spec: claimOf("3Gi").spec };
      const patch = (client, resource, part, change) =>
        client.patch(api.path(resource, `a${part}?dryRun=All`), "strategic", change, options);
      await until(
        () => patch(api.quiet, PERSISTENT_VOLUME_CLAIMS, "", grow),
        ({ status }) => status === 200,
      );
      await setQuota(api, "all", zeros("pods cpu services services.nodeports persistentvolumeclaims requests.storage"));
      await setQuota(api, "ending", zeros("pods"), { scopes: ["Terminating"] });
      const fast = { scopeName: "VolumeAttributesClass", operator: "In", values: ["fast"] };
      await setQuota(api, "fast", zeros("persistentvolumeclaims"), { scopeSelector: { matchExpressions: [fast] } });
      const changes = [
        ...[PODS, SERVICES, PERSISTENT_VOLUME_CLAIMS].map((resource) => [
          resource,
          "",
          { metadata: { labels: { a: "b" } } },
        ]),
        ...["100m", "1"].map((cpu) => [PODS, "/resize", podOf([sized(cpu)])]),
        [PODS, "", { spec: { activeDeadlineSeconds: 1 } }],
        [PODS, "/status", { status: { containerStatuses: [{ name: "c0", resources: sized("2") }] } }],
        [SERVICES, "", { spec: { type: "NodePort" } }],
        [PERSISTENT_VOLUME_CLAIMS, "", grow],
        [PERSISTENT_VOLUME_CLAIMS, "", { spec: { volumeAttributesClassName: "fast" } }],
        [PERSISTENT_VOLUME_CLAIMS, "/status", { status: { allocatedResources: { storage: "3Gi" } } }],
        [PERSISTENT_VOLUME_CLAIMS, "/status", { status: { currentVolumeAttributesClassName: "fast" } }],
      ];
      for (const change of changes) await patch(api, ...change);
    }));

  test("what is admitted is recorded, and racing writes cannot share the last room", () =>
    pair.agree(async (api) => {
      await setQuota(api, "room", { configmaps: "5", cpu: "1" }, { used: { configmaps: "0", cpu: "250m" } });
      await setQuota(api, "uncounted", { secrets: "1" }, { used: {} });
      await dryCreate(api, SECRETS, {}, options);
      await dryCreate(api, CONFIG_MAPS, {}, options);
      const create = (_, index) => api.quiet.post(api.path(CONFIG_MAPS), { metadata: { name: `map-${index}` } });
      const raced = await Promise.all(Array.from({ length: 12 }, create));
      api.note("at most five", raced.filter(({ status }) => status === 201).length <= 5);
      // Upstream may give up on a write that keeps meeting a conflict.
      let index = raced.length;
      await until(
        () => create(undefined, index++),
        ({ status }) => status === 403,
      );
      api.note("made", (await api.quiet.get(api.path(CONFIG_MAPS))).json.items.length);
      for (const name of ["first", "second"])
        await api.post(api.path(PODS), { metadata: { name }, ...podOf([sized("500m")]) }, options);
      api.note("status", (await api.quiet.get(api.path(RESOURCE_QUOTAS, "room"))).json.status);
    }));
}
