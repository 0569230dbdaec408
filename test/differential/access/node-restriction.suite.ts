import { test } from "vitest";
import { CERTIFICATE_SIGNING_REQUESTS } from "../../../internal/api/generated/certificates-v1.ts";
import { LEASES } from "../../../internal/api/generated/coordination-v1.ts";
import {
  NODES,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  PODS,
  SERVICE_ACCOUNTS,
} from "../../../internal/api/generated/core-v1.ts";
import { RESOURCE_SLICES } from "../../../internal/api/generated/resource-v1.ts";
import { CSI_DRIVERS, CSI_NODES } from "../../../internal/api/generated/storage-v1.ts";
import { asNode, sliceOn, volumeFor } from "./node-authorizer.suite.ts";
import { containers, dryCreate, grant, make, ruleOf, until } from "./setup.ts";
import { signingRequest } from "./signing-request.ts";
import { requestToken } from "./tokens.suite.ts";

const LABELS = `plain example.com/a kubernetes.io/hostname kubernetes.io/os kubernetes.io/role beta.kubernetes.io/arch
  node-role.kubernetes.io/master node-restriction.kubernetes.io/a a.node-restriction.kubernetes.io/a node.kubernetes.io/a
  a.kubelet.kubernetes.io/a anode.kubernetes.io/a k8s.io/a a.k8s.io/a akubernetes.io/a topology.kubernetes.io/zone
  topology.kubernetes.io/rack failure-domain.beta.kubernetes.io/zone kubernetes.io`.split(/\s+/);
const CLAIM = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const OWNER = { apiVersion: "v1", kind: "Pod", name: "a", uid: "1" };
const METADATA_CHANGES = [
  { labels: { a: "b" } },
  { annotations: { a: "b" } },
  { finalizers: ["example.com/a"] },
  { ownerReferences: [OWNER] },
].map((metadata) => ({ metadata }));

/** Each script has a node of its namespace's name. With every right by RBAC, only the plugin is left to refuse it. */
async function nodeOf(api) {
  const as = asNode(api.namespace);
  await grant(api, "node", [ruleOf("get create update patch delete deletecollection", "* *")], {
    everywhere: true,
    user: as.user,
  });
  return as;
}

export function nodeRestrictionSuite(pair) {
  test("a node writes its own Node, within bounds", () =>
    pair.agree(async (api) => {
      const [as, name, other] = [await nodeOf(api), api.namespace, `${api.namespace}-other`];
      const configSource = { configMap: { namespace: "a", name: "a", kubeletConfigKey: "a" } };
      const changes = [
        ...METADATA_CHANGES,
        ...LABELS.map((key) => ({ metadata: { labels: { [key]: "" } } })),
        ...[
          { taints: [{ key: "a", effect: "NoSchedule" }] },
          { taints: null },
          { configSource },
          { unschedulable: true },
        ].map((spec) => ({ spec })),
      ];
      for (const change of changes)
        await dryCreate(api, NODES, { ...change, metadata: { name, ...change.metadata } }, { as });
      for (const metadata of [{ name: other }, { name: "", generateName: name }])
        await dryCreate(api, NODES, { metadata }, { as });
      await dryCreate(
        api,
        NODES,
        {},
        { as: { ...as, user: "system:node:", groups: [...as.groups, "system:masters"] } },
      );
      for (const each of [name, other]) await make(api, NODES, each, { metadata: { labels: { "k8s.io/kept": "a" } } });
      for (const part of ["", "/status"]) {
        for (const change of [...changes, { metadata: { labels: null } }]) {
          await api.patch(api.path(NODES, `${name}${part}?dryRun=All`), "merge", change, { as });
        }
        await api.patch(api.path(NODES, other + part), "merge", {}, { as });
      }
      for (const each of [other, name]) await api.delete(api.path(NODES, each), undefined, { as });
    }));

  test("a node creates only mirror pods that need nothing", () =>
    pair.agree(async (api) => {
      const [as, name] = [await nodeOf(api), api.namespace];
      const owner = {
        apiVersion: "v1",
        kind: "Node",
        name,
        uid: (await make(api, NODES, name)).metadata.uid,
        controller: true,
      };
      const mirror = (spec, metadata) => ({
        metadata: { annotations: { "kubernetes.io/config.mirror": "a" }, ownerReferences: [owner], ...metadata },
        spec: { containers, nodeName: name, ...spec },
      });
      await until(
        () => dryCreate(api.quiet, PODS, mirror(), { as }),
        ({ status }) => status === 201,
      );
      const owners = [
        { name: "other" },
        { uid: "1" },
        { controller: false },
        { blockOwnerDeletion: true },
        { kind: "Pod" },
        { apiVersion: "a/v1" },
      ];
      for (const ownerReferences of [[], [owner, OWNER], ...owners.map((change) => [{ ...owner, ...change }])]) {
        await dryCreate(api, PODS, mirror({}, { ownerReferences }), { as });
      }
      await dryCreate(api, PODS, mirror({}, { annotations: {} }), { as });
      const reference = { name: "a" };
      const projections = [
        { secret: reference },
        { configMap: reference },
        { serviceAccountToken: { path: "a" } },
        { downwardAPI: {} },
        {},
      ];
      const volumes = [
        { emptyDir: {} },
        { hostPath: { path: "/" } },
        { downwardAPI: {} },
        { secret: { secretName: "a" } },
        { configMap: reference },
        { persistentVolumeClaim: { claimName: "a" } },
        { ephemeral: { volumeClaimTemplate: { spec: CLAIM } } },
        { csi: { driver: "a" } },
        { glusterfs: { endpoints: "a", path: "a" } },
        { nfs: { server: "a", path: "/" } },
        { azureFile: { secretName: "a", shareName: "a" } },
        { cephfs: { monitors: ["a"] } },
        { cephfs: { monitors: ["a"], secretRef: reference } },
        { flexVolume: { driver: "a", secretRef: reference } },
        ...projections.map((source) => ({ projected: { sources: [source] } })),
      ];
      const environments = [
        ...["secretRef", "configMapRef"].map((key) => ({ envFrom: [{ [key]: reference }] })),
        ...["secretKeyRef", "configMapKeyRef"].map((key) => ({
          env: [{ name: "A", valueFrom: { [key]: { name: "a", key: "a" } } }],
        })),
      ];
      const specs = [
        {},
        { nodeName: "other" },
        { serviceAccountName: "default" },
        { serviceAccount: "default" },
        { imagePullSecrets: [reference] },
        { resourceClaims: [{ name: "a", resourceClaimName: "a" }] },
        { resourceClaims: [{ name: "a", resourceClaimTemplateName: "a" }] },
        ...volumes.map((volume) => ({ volumes: [{ name: "a", ...volume }] })),
        ...environments.map((more) => ({ initContainers: [{ name: "init", image: "a", ...more }] })),
      ];
      for (const spec of specs) await dryCreate(api, PODS, mirror(spec), { as, label: JSON.stringify(spec) });
    }));

  test("a node reports on, evicts and deletes only its own pods", () =>
    pair.agree(async (api) => {
      const as = await nodeOf(api);
      const resourceClaims = [{ name: "a", resourceClaimTemplateName: "a" }];
      const pods = { theirs: "other", idle: undefined, own: api.namespace };
      for (const [name, nodeName] of Object.entries(pods))
        await make(api, PODS, name, { spec: { containers, nodeName, resourceClaims } });
      const remove = (api, name) => api.delete(api.path(PODS, `${name}?dryRun=All`), undefined, { as });
      await until(
        () => remove(api.quiet, "own"),
        ({ status }) => status === 200,
      );
      const changes = [
        ...METADATA_CHANGES,
        { spec: { nodeName: api.namespace } },
        { metadata: { annotations: { "kubernetes.io/config.mirror": "a" } } },
        { status: { phase: "Running" } },
        { status: { resourceClaimStatuses: [{ name: "a", resourceClaimName: "other" }] } },
        { status: { extendedResourceClaimStatus: { resourceClaimName: "other", requestMappings: [] } } },
      ];
      for (const name of Object.keys(pods)) {
        const path = (part) => api.path(PODS, `${name}${part}?dryRun=All`);
        for (const change of changes) await api.patch(path("/status"), "merge", change, { as });
        for (const part of ["", "/resize", "/ephemeralcontainers"]) await api.patch(path(part), "merge", {}, { as });
        await api.post(path("/binding"), { metadata: { name }, target: { name: api.namespace } }, { as });
        for (const target of [name, "theirs"]) {
          await api.post(
            path("/eviction"),
            { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: target } },
            { as },
          );
        }
        await remove(api, name);
      }
      await api.quiet.delete(`${api.path(PODS)}?fieldSelector=metadata.name=theirs`, undefined, { as });
      await api.get(api.path(PODS, "theirs"));
    }));

  test("a node gets only the tokens that its pods mount", () =>
    pair.agree(async (api) => {
      const { namespace } = api;
      const as = asNode(namespace);
      await make(api, SERVICE_ACCOUNTS, "other");
      const driver = (name) =>
        make(api, CSI_DRIVERS, `${name}.${namespace}`, { spec: { tokenRequests: [{ audience: name }] } });
      for (const name of ["inline", "claimed", "unused"]) await driver(name);
      await make(
        api,
        PERSISTENT_VOLUMES,
        namespace,
        volumeFor(namespace, "a", { csi: { driver: `claimed.${namespace}`, volumeHandle: "a" } }),
      );
      await make(api, PERSISTENT_VOLUME_CLAIMS, "a", { spec: { ...CLAIM, volumeName: namespace } });
      const volumes = [
        { name: "a", projected: { sources: [{ serviceAccountToken: { path: "a", audience: "vault" } }] } },
        { name: "b", csi: { driver: `inline.${namespace}` } },
        { name: "c", persistentVolumeClaim: { claimName: "a" } },
      ];
      const specs = {
        theirs: { nodeName: "other" },
        other: { serviceAccountName: "other" },
        bare: { automountServiceAccountToken: false },
        own: { volumes },
      };
      const bound = {};
      for (const [name, spec] of Object.entries(specs)) {
        const { uid } = (await make(api, PODS, name, { spec: { containers, nodeName: namespace, ...spec } })).metadata;
        bound[name] = { apiVersion: "v1", kind: "Pod", name, uid };
      }
      await grant(api, "node", [ruleOf("request-serviceaccounts-token-audience", "granted")], { user: as.user });
      const claimed = { spec: { boundObjectRef: bound.own, audiences: ["claimed"] } };
      await until(
        () => api.quiet.post(api.path(SERVICE_ACCOUNTS, "default/token"), claimed, { as }),
        ({ status }) => status === 201,
      );
      const odd = [{ uid: "" }, { uid: "1" }, { kind: "Secret" }, { apiVersion: "" }].map((change) => ({
        ...bound.own,
        ...change,
      }));
      for (const boundObjectRef of [undefined, ...Object.values(bound), ...odd])
        await requestToken(api, "default", { spec: { boundObjectRef } }, { as });
      const audiences = [
        "",
        "vault",
        "inline",
        "claimed",
        "unused",
        "granted",
        "*",
        "https://kubernetes.default.svc.cluster.local",
        "vault inline",
      ];
      for (const boundObjectRef of [bound.own, bound.bare]) {
        for (const some of audiences)
          await requestToken(api, "default", { spec: { boundObjectRef, audiences: some.split(" ") } }, { as });
      }
    }));

  test("a node writes only its own lease, CSINode, slices and certificates, and a claim's resize", () =>
    pair.agree(async (api) => {
      const [as, own] = [await nodeOf(api), api.namespace];
      for (const name of [own, `${own}-other`]) {
        const writes = [
          [api.path(LEASES).replace(own, "kube-node-lease"), {}],
          [api.path(LEASES), {}],
          [api.path(CSI_NODES), { spec: { drivers: [] } }],
          [api.path(RESOURCE_SLICES), sliceOn(name)],
        ];
        for (const [path, object] of writes) {
          const body = { metadata: { name }, ...object };
          await api.post(`${path}?dryRun=All`, body, { as });
          await api.quiet.post(path, body);
          await api.patch(`${path}/${name}`, "merge", METADATA_CHANGES[0], { as });
          await api.delete(`${path}/${name}`, undefined, { as });
        }
        for (const signer of ["kubelet-serving", "kube-apiserver-client-kubelet", "kube-apiserver-client"]) {
          const request = await signingRequest(`O=system:nodes, CN=system:node:${name}`, `kubernetes.io/${signer}`);
          await dryCreate(api, CERTIFICATE_SIGNING_REQUESTS, request, { as, label: `${name} ${signer}` });
        }
      }
      await dryCreate(api, RESOURCE_SLICES, { spec: { ...sliceOn().spec, allNodes: true } }, { as });
      await make(api, PERSISTENT_VOLUME_CLAIMS, "a", { spec: CLAIM });
      const statuses = [
        {
          capacity: { storage: "2Gi" },
          allocatedResources: { storage: "2Gi" },
          conditions: [{ type: "Resizing", status: "True" }],
        },
        { allocatedResourceStatuses: { storage: "NodeResizeInProgress" } },
        { phase: "Bound" },
        { accessModes: ["ReadWriteMany"] },
        { currentVolumeAttributesClassName: "a" },
      ];
      for (const change of [
        ...METADATA_CHANGES,
        { spec: { volumeName: "a" } },
        ...statuses.map((status) => ({ status })),
      ]) {
        for (const part of ["", "/status"])
          await api.patch(api.path(PERSISTENT_VOLUME_CLAIMS, `a${part}?dryRun=All`), "merge", change, { as });
      }
    }));
}
