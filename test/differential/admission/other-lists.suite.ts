import { test } from "vitest";
import {
  CONFIG_MAPS,
  NODES,
  PERSISTENT_VOLUME_CLAIMS,
  PODS,
  SERVICES,
} from "../../../internal/api/generated/core-v1.ts";
import { containers, dryCreate, grant, make, ruleOf } from "../access/setup.ts";
import { Api } from "../support/api.ts";
import { claimOf } from "./objects.ts";

export const OTHER_LISTS = {
  "enable-admission-plugins": "AlwaysPullImages,DenyServiceExternalIPs,OwnerReferencesPermissionEnforcement",
  "disable-admission-plugins":
    "NamespaceLifecycle,ServiceAccount,Priority,DefaultTolerationSeconds,TaintNodesByCondition,StorageObjectInUseProtection",
};

export function otherListsSuite(pair) {
  test("disabled plugins do nothing", () =>
    pair.agree(async (api) => {
      await api.post(new Api(api.server, "missing").path(CONFIG_MAPS), { metadata: { name: "a" } });
      await dryCreate(api, PODS, { spec: { containers, priorityClassName: "none", serviceAccountName: "none" } });
      await dryCreate(api, NODES, {});
      await dryCreate(api, PERSISTENT_VOLUME_CLAIMS, claimOf("1"));
    }));

  test("AlwaysPullImages covers every container", () =>
    pair.agree(async (api) => {
      const container = (name, imagePullPolicy = "Never") => [{ name, image: `${name}:1`, imagePullPolicy }];
      await api.post(api.path(PODS), {
        metadata: { name: "a" },
        spec: { containers: container("app"), initContainers: container("init") },
      });
      await api.patch(api.path(PODS, "a"), "strategic", { spec: { containers: [{ name: "app", image: "app:2" }] } });
      for (const policy of ["Never", "Always"]) {
        const spec = { ephemeralContainers: container("debug", policy) };
        await api.patch(api.path(PODS, "a/ephemeralcontainers?dryRun=All"), "merge", { spec });
      }
    }));

  test("DenyServiceExternalIPs refuses new addresses", () =>
    pair.agree(async (api) => {
      const spec = { ports: [{ port: 1 }], clusterIP: "None" };
      const external = { externalIPs: ["192.0.2.1"] };
      await dryCreate(api, SERVICES, { spec: { ...spec, ...external } });
      await api.post(api.path(SERVICES), { metadata: { name: "a" }, spec });
      for (const part of ["", "/status"]) await api.patch(api.path(SERVICES, `a${part}`), "merge", { spec: external });
    }));

  test("OwnerReferencesPermissionEnforcement asks for the rights to delete and to finalize", () =>
    pair.agree(async (api) => {
      await make(api, CONFIG_MAPS, "old");
      const write = ruleOf("create patch", "configmaps");
      const users = [
        await grant(api, "writer", [write]),
        await grant(api, "deleter", [write, ruleOf("delete", "configmaps")]),
        await grant(api, "finalizer", [
          write,
          ruleOf("delete", "configmaps"),
          ruleOf("update", "apps deployments/finalizers", "web"),
        ]),
      ];
      const owner = { apiVersion: "apps/v1", kind: "Deployment", name: "web", uid: "1", blockOwnerDeletion: true };
      for (const as of users) {
        for (const change of [
          {},
          { blockOwnerDeletion: false },
          { name: "other" },
          { kind: "Unknown" },
          { apiVersion: "v1", kind: "Node" },
        ]) {
          const metadata = { ownerReferences: [{ ...owner, ...change }] };
          await dryCreate(api, CONFIG_MAPS, { metadata }, { as });
          await api.patch(api.path(CONFIG_MAPS, "old?dryRun=All"), "merge", { metadata }, { as });
        }
      }
    }));
}
