import { LEASES } from "../../../internal/api/generated/coordination-v1.ts";
import * as core from "../../../internal/api/generated/core-v1.ts";
import { EVENTS as GROUP_EVENTS } from "../../../internal/api/generated/events-v1.ts";
import { seeds } from "../seeds/core.ts";
import { MICRO_TIME } from "../seeds/parts/common.ts";
import { objectFrom } from "../support/generated-cases.ts";
import {
  annotated,
  create,
  crossed,
  inSpec,
  merged,
  showStatuses,
  showTable,
  tryCreates,
  tryPatches,
  trySelectors,
} from "../support/variants.ts";

const EVENT_APIS = [core.EVENTS, GROUP_EVENTS];
const eventsOf = (api, resource) => {
  const ofKind = seeds.find((it) => it.resource === resource);
  return Object.keys(ofKind.objects).map((name) => objectFrom(ofKind, name, api.namespace));
};

export const scripts = {
  async "an event written by one API is read, changed and deleted by the other"(api) {
    for (const [writer, reader] of [EVENT_APIS, EVENT_APIS.toReversed()]) {
      for (const event of eventsOf(api, writer)) {
        const { name } = event.metadata;
        const [own, other] = [await create(api, writer, name, event), api.path(reader, name)];
        await api.put(other, (await api.get(other)).json);
        await showTable(api, other);
        await tryPatches(api, other, [
          { reason: "Other" },
          { count: 3 },
          { deprecatedCount: 3 },
          { series: { count: 1 } },
        ]);
        await api.patch(`${other}?fieldManager=other`, "merge", { series: { count: 5, lastObservedTime: MICRO_TIME } });
        await api.get(own);
        await api.delete(other);
      }
    }
  },

  async "an event's namespace and field selectors"(api) {
    const values = {
      kind: "Pod",
      namespace: api.namespace,
      name: "web",
      uid: "1",
      apiVersion: "v1",
      resourceVersion: "a",
      fieldPath: "spec",
    };
    const references = ["involvedObject", "regarding"].flatMap((field) =>
      Object.entries(values).map(([key, value]) => `${field}.${key}=${value}`),
    );
    const reporters = ["source", "reportingComponent", "reportingController"].flatMap((field) =>
      ["kubelet", "example.com/agent", ""].map((value) => `${field}=${value}`),
    );
    for (const event of eventsOf(api, core.EVENTS)) await api.post(api.path(core.EVENTS), event);
    for (const resource of EVENT_APIS) {
      await trySelectors(api, resource, [
        ...references,
        ...reporters,
        "reason=Started",
        "type!=Normal",
        "action=Start",
      ]);
      for (const { home, namespace } of crossed({
        home: ["default", "kube-system", api.namespace],
        namespace: ["", "default", "other"],
      })) {
        const path = api.path(resource).replace(api.namespace, home);
        const field = resource === core.EVENTS ? "involvedObject" : "regarding";
        for (const event of eventsOf(api, resource))
          await api.post(`${path}?dryRun=All`, merged(event, { [field]: { namespace } }));
      }
    }
  },

  async "secrets of each type"(api) {
    const keys = {
      dockercfg: [".dockercfg"],
      dockerconfigjson: [".dockerconfigjson"],
      "basic-auth": ["username", "password"],
      "ssh-auth": ["ssh-privatekey"],
      tls: ["tls.crt", "tls.key"],
    };
    for (const [type, names] of Object.entries(keys)) {
      const contents = crossed(Object.fromEntries(names.map((name) => [name, [undefined, "", "{}", "[]", "null"]])));
      await tryCreates(
        api,
        core.SECRETS,
        { type: `kubernetes.io/${type}` },
        contents.map((stringData) => ({ stringData })),
      );
    }
    await tryCreates(
      api,
      core.SECRETS,
      { type: "kubernetes.io/service-account-token" },
      [undefined, "", "web"].map((name) => annotated({ "kubernetes.io/service-account.name": name })),
    );
    const { cert, key, ca } = api.server.tls;
    const pairs = [cert, ca].map((it) => ({ stringData: { "tls.crt": it, "tls.key": key } }));
    await tryCreates(api, core.SECRETS, { type: "kubernetes.io/tls" }, pairs, {
      label: "key pair",
      mask: ({ body }) => delete body.data,
    });
    await tryCreates(api, core.SECRETS, {}, [{ stringData: { a: "a".repeat(2 ** 20), b: "b" } }], {
      label: "too large",
    });
    await tryPatches(
      api,
      await create(api, core.SECRETS, "fixed", { immutable: true, stringData: { a: "b" } }),
      [{ stringData: { a: "b" } }, { stringData: { a: "c" } }, { type: "other" }],
      { message: /field is immutable/ },
    );
    await trySelectors(api, core.SECRETS, ["type=Opaque", "type!=Opaque", "immutable=true"]);
  },

  async "a namespace from creation to removal"(api) {
    const path = await create(api, core.NAMESPACES, "brief", {
      metadata: { finalizers: ["example.com/hold"], labels: { "kubernetes.io/metadata.name": "other" } },
    });
    const finalize = async (finalizers) =>
      api.put(
        `${path}/finalize`,
        merged((await api.get(path)).json, { spec: { finalizers }, status: { phase: "Other" } }, annotated({ a: "b" })),
      );
    for (const finalizers of [["bare"], ["a b/c"], [], ["kubernetes", "example.com/a"]]) await finalize(finalizers);
    await api.delete(path, { preconditions: { uid: "1" } });
    await api.delete(`${path}?dryRun=All`);
    await api.delete(path, { propagationPolicy: "Foreground" });
    await api.delete(path);
    await api.delete(path, { propagationPolicy: "Background" });
    await showStatuses(api, path, [{ phase: "Active" }, { phase: "Terminating" }]);
    await trySelectors(api, core.NAMESPACES, [
      "status.phase=Terminating",
      "name=brief",
      "metadata.name=brief",
      "metadata.namespace=a",
    ]);
    await api.post(`${path}/configmaps`, { metadata: { name: "late" } }, { message: /because it is being terminated/ });
    await api.patch(path, "merge", { metadata: { finalizers: null } });
    await finalize([]);
    await api.get(path);
    await api.delete(api.path(core.NAMESPACES, "default"));
  },

  async nodes(api) {
    const taints = ["", "{", "[]", '[{"key":"a"}]', '[{"key":"a","effect":"NoSchedule"}]'].map((text) =>
      annotated({ "scheduler.alpha.kubernetes.io/taints": text }),
    );
    const avoided = [
      "{",
      "{}",
      '{"preferAvoidPods":[{}]}',
      '{"preferAvoidPods":[{"podSignature":{"podController":{"controller":false}}}]}',
    ].map((text) => annotated({ "scheduler.alpha.kubernetes.io/preferAvoidPods": text }));
    const ranges = crossed({
      podCIDR: [undefined, "10.0.0.0/24", "10.0.0.1/24"],
      podCIDRs: [undefined, ["10.0.0.0/24", "fd00::/64"], ["10.0.0.0/24", "10.0.1.0/24"], ["010.0.0.0/24"]],
    }).map(inSpec);
    await tryCreates(api, core.NODES, {}, [...taints, ...avoided, ...ranges]);
    const labels = { "node-role.kubernetes.io/b": "", "node-role.kubernetes.io/a": "x", "kubernetes.io/role": "b" };
    const path = await create(api, core.NODES, "one", {
      metadata: { labels },
      spec: { unschedulable: true, podCIDR: "10.0.0.0/24" },
    });
    await tryPatches(api, path, ranges);
    const addresses = ["Hostname", "ExternalIP", "ExternalIP", "InternalIP"].map((type, index) => ({
      type,
      address: `192.0.2.${index}`,
    }));
    await showStatuses(
      api,
      path,
      ["True", "False", "Unknown"].map((status) => ({ addresses, conditions: [{ type: "Ready", status }] })),
    );
    await trySelectors(api, core.NODES, [
      "spec.unschedulable=true",
      "spec.unschedulable=false",
      "metadata.name=one",
      "metadata.namespace=",
      "spec.podCIDR=a",
    ]);
  },

  async "the bounds of a limit range"(api) {
    const amounts = (name) => [undefined, { [name]: "1" }, { [name]: "2" }];
    const itemsFor = (name) =>
      crossed({ min: amounts(name), max: amounts(name), default: amounts(name), defaultRequest: amounts(name) });
    const items = [
      ...["cpu", "example.com/gpu"].flatMap(itemsFor).map((item) => ({ type: "Container", ...item })),
      ...crossed({
        type: ["Pod", "PersistentVolumeClaim", "example.com/a"],
        min: [{ storage: "1" }, { cpu: "0" }, { cpu: "1" }],
        max: [{ cpu: "2" }],
        maxLimitRequestRatio: ["500m", "2", "3"].map((cpu) => ({ cpu })),
      }),
    ];
    await tryCreates(
      api,
      core.LIMIT_RANGES,
      {},
      items.map((item) => inSpec({ limits: [item] })),
    );
  },

  async "the scopes of a quota"(api) {
    const scopes = ["BestEffort", "Terminating", "PriorityClass", "CrossNamespacePodAffinity", "VolumeAttributesClass"];
    const hard = [
      "pods",
      "limits.cpu",
      "ephemeral-storage",
      "hugepages-2Mi",
      "requests.storage",
      "services",
      "count/pods",
      "requests.example.com/gpu",
      "storage",
    ].map((name) => ({ [name]: "1500m" }));
    const scopeSelector = crossed({ scopeName: scopes, operator: ["Exists", "DoesNotExist", "In"] }).map((it) => ({
      matchExpressions: [it],
    }));
    const whole = hard.map((it) => ({ [Object.keys(it)[0]]: "1" }));
    await tryCreates(
      api,
      core.RESOURCE_QUOTAS,
      {},
      [
        ...crossed({ hard }),
        ...crossed({ hard: whole, scopes: scopes.map((it) => [it]) }),
        ...crossed({ hard: whole.slice(0, 2), scopeSelector }),
      ].map(inSpec),
    );
  },

  async "what an update creates, and what needs a version"(api) {
    const objects = [
      [LEASES, {}],
      [core.LIMIT_RANGES, {}],
      [core.ENDPOINTS, {}],
      [core.SECRETS, {}],
      [core.NODES, {}],
      [core.RESOURCE_QUOTAS, {}],
      [core.SERVICE_ACCOUNTS, {}],
      [core.SERVICES, inSpec({ clusterIP: "None" })],
      ...EVENT_APIS.map((it) => [it, eventsOf(api, it)[0]]),
    ];
    for (const [index, [resource, object]] of objects.entries()) {
      const name = `put-${index}`;
      for (const change of [{}, annotated({ a: "b" })])
        await api.put(api.path(resource, name), merged(object, { metadata: { name } }, change));
    }
    const limited = annotated({ "kubernetes.io/enforce-mountable-secrets": "true" });
    await tryPatches(api, await create(api, core.SERVICE_ACCOUNTS, "limited", limited), [annotated({ a: "b" })]);
    await tryPatches(api, api.path(core.SERVICE_ACCOUNTS, "default"), [limited]);
  },
};
