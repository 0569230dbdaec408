import { test } from "vitest";
import { SELF_SUBJECT_RULES_REVIEWS } from "../../../internal/api/generated/authorization-v1.ts";
import { PERSISTENT_VOLUMES, PODS, SECRETS, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { RESOURCE_SLICES } from "../../../internal/api/generated/resource-v1.ts";
import { VOLUME_ATTACHMENTS } from "../../../internal/api/generated/storage-v1.ts";
import { RESOURCE_FACTS } from "../../../internal/api/schema.ts";
import { hideWording } from "./masks.ts";
import { ask, containers, make, until, untilAllowed } from "./setup.ts";

const VERBS = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

export const asNode = (name) => ({ user: `system:node:${name}`, groups: ["system:nodes", "system:authenticated"] });
export const sliceOn = (nodeName) => ({
  spec: { driver: "example.com", nodeName, pool: { name: "a", resourceSliceCount: 1 } },
});
export const volumeFor = (namespace, name, source) => ({
  spec: { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], claimRef: { namespace, name }, ...source },
});

/** Notes which of the verbs are allowed: one line for many reviews. */
async function noteVerbs(api, who, question, verbs = VERBS) {
  const answers = await Promise.all(verbs.map((verb) => ask(api.quiet, who, { ...question, verb })));
  api.note(JSON.stringify(question), verbs.filter((_, index) => answers[index].json.status.allowed).join(" "));
}

export function nodeAuthorizerSuite(pair) {
  test("a node has the same verbs on every resource", () =>
    pair.agree(async (api) => {
      // The node's name is also that of everything that it is related to.
      const { namespace, namespace: name } = api;
      const who = asNode(name);
      const volumes = [
        { name: "a", secret: { secretName: name } },
        { name: "b", configMap: { name } },
        { name: "c", persistentVolumeClaim: { claimName: name } },
      ];
      await make(api, SERVICE_ACCOUNTS, name);
      const resourceClaims = [{ name: "a", resourceClaimName: name }];
      await make(api, PODS, name, {
        spec: { containers, nodeName: name, serviceAccountName: name, volumes, resourceClaims },
      });
      await make(api, PERSISTENT_VOLUMES, name, volumeFor(namespace, name, { hostPath: { path: "/a" } }));
      await make(api, VOLUME_ATTACHMENTS, name, {
        spec: { attacher: "a", nodeName: name, source: { persistentVolumeName: name } },
      });
      await make(api, RESOURCE_SLICES, name, sliceOn(name));
      for (const { group, plural: resource } of [PERSISTENT_VOLUMES, VOLUME_ATTACHMENTS, RESOURCE_SLICES]) {
        await untilAllowed(api, who, { verb: "get", group, resource, name });
      }
      for (const { group, plural: resource, namespaced, subresources } of RESOURCE_FACTS) {
        const question = { group, resource, namespace: namespaced ? namespace : "" };
        const variants = [
          { name },
          { name: "other" },
          {},
          ...subresources.map((it) => ({ name, subresource: it.name })),
        ];
        for (const variant of variants) await noteVerbs(api, who, { ...question, ...variant });
      }
      const lease = { group: "coordination.k8s.io", resource: "leases", namespace: "kube-node-lease" };
      for (const other of [name, "other", ""]) await noteVerbs(api, who, { ...lease, name: other });
      const selectors = [
        ...[`=${name}`, `==${name}`, `!=${name}`, "=other", `=${name},a=b`, "="].map((rest) => ({
          rawSelector: `spec.nodeName${rest}`,
        })),
        ...[[name], [name, "other"]].map((values) => ({
          requirements: [{ key: "spec.nodeName", operator: "In", values }],
        })),
      ];
      for (const { group, plural: resource } of [PODS, RESOURCE_SLICES, SECRETS]) {
        for (const fieldSelector of selectors) await noteVerbs(api, who, { group, resource, fieldSelector });
        for (const other of ["", "default", namespace])
          await noteVerbs(api, who, { group, resource, name, namespace: other });
      }
      for (const other of [{ user: who.user }, { ...who, user: name }, asNode(""), asNode("other")]) {
        for (const resource of ["secrets", "nodes", "services"])
          await noteVerbs(api, other, { resource, name, namespace: resource === "nodes" ? "" : namespace });
      }
      await api.post(api.path(SELF_SUBJECT_RULES_REVIEWS), { spec: { namespace } }, { as: who, mask: hideWording });
    }));

  test("a node reads what its pods name, while they are there", () =>
    pair.agree(async (api) => {
      const { namespace } = api;
      const who = asNode(namespace);
      const names = new Set();
      const named = (name) => names.add(name) && { name };
      const environment = (role) => ({
        name: role,
        image: "app",
        envFrom: [{ secretRef: named(`${role}-all`) }, { configMapRef: named(`${role}-all-map`) }],
        env: [
          { name: "A", valueFrom: { secretKeyRef: { ...named(`${role}-key`), key: "a" } } },
          { name: "B", valueFrom: { configMapKeyRef: { ...named(`${role}-key-map`), key: "a" } } },
        ],
      });
      const drivers = (prefix) => [
        { cephfs: { monitors: ["a"], secretRef: named(`${prefix}-cephfs`) } },
        { rbd: { monitors: ["a"], image: "a", secretRef: named(`${prefix}-rbd`) } },
        { flexVolume: { driver: "a", secretRef: named(`${prefix}-flex`) } },
        { iscsi: { targetPortal: "a", iqn: "iqn.2001-04.com.example:a", lun: 0, secretRef: named(`${prefix}-iscsi`) } },
        { scaleIO: { gateway: "a", system: "a", volumeName: "a", secretRef: named(`${prefix}-scaleio`) } },
        { azureFile: { shareName: "a", secretName: named(`${prefix}-azure`).name } },
      ];
      const csi = { driver: "example.com", volumeHandle: "a" };
      for (const use of ["controllerPublish", "controllerExpand", "nodePublish", "nodeStage", "nodeExpand"]) {
        csi[`${use}SecretRef`] = { ...named(use.toLowerCase()), namespace };
      }
      const persistent = [...drivers("volume"), { csi }];
      const claim = { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };
      const volumes = [
        { ephemeral: { volumeClaimTemplate: claim } },
        { projected: { sources: [{ secret: named("projected") }, { configMap: named("projected-map") }] } },
        { csi: { driver: "example.com", nodePublishSecretRef: named("inline") } },
        ...drivers("pod"),
        ...persistent.map((_, index) => ({ persistentVolumeClaim: { claimName: `claim-${index}` } })),
      ].map((volume, index) => ({ name: `v${index}`, ...volume }));
      const spec = {
        nodeName: namespace,
        containers: [environment("app")],
        initContainers: [environment("init")],
        imagePullSecrets: [named("pull")],
        resourceClaims: [{ name: "made", resourceClaimTemplateName: named("template").name }],
        volumes,
      };
      const mirror = { metadata: { annotations: { "kubernetes.io/config.mirror": "a" } } };
      const mirrored = [{ name: "a", configMap: named("of-mirror") }];
      await make(api, PODS, "mirror", { ...mirror, spec: { containers, nodeName: namespace, volumes: mirrored } });
      await make(api, PODS, "web", {
        spec,
        status: { resourceClaimStatuses: [{ name: "made", resourceClaimName: named("made").name }] },
      });
      await api.patch(api.path(PODS, "web/ephemeralcontainers"), "merge", {
        spec: { ephemeralContainers: [environment("debug")] },
      });
      for (const [index, source] of persistent.entries()) {
        await make(api, PERSISTENT_VOLUMES, `${namespace}-${index}`, volumeFor(namespace, `claim-${index}`, source));
      }
      for (const name of ["web-v0", "mirror", "web", "kube-root-ca.crt", "default"]) named(name);
      await make(api, PODS, "last", { spec: { containers, nodeName: namespace, imagePullSecrets: [named("last")] } });
      const get = (name) => ({ verb: "get", resource: "secrets", namespace, name });
      for (const name of ["last", "nodeexpand"]) await untilAllowed(api, who, get(name));
      const noteAll = async () => {
        for (const kind of [
          "secrets",
          "configmaps",
          "persistentvolumeclaims",
          "pods",
          "serviceaccounts",
          "resourceclaims resource.k8s.io",
        ]) {
          const [resource, group] = kind.split(" ");
          for (const name of names) await noteVerbs(api, who, { group, resource, namespace, name }, ["get"]);
        }
      };
      await noteAll();
      await api.get(`${api.path(SECRETS)}?fieldSelector=metadata.name=pull`, { as: who });
      await api.get(api.path(SECRETS, "other"), { as: who, message: /no relationship found.*/ });
      await api.quiet.delete(api.path(PODS, "web"), { gracePeriodSeconds: 0 });
      await until(
        () => ask(api.quiet, who, get("pull")),
        ({ json }) => !json.status.allowed,
      );
      await noteAll();
    }));
}
