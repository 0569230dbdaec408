import { test } from "vitest";
import { LOCAL_SUBJECT_ACCESS_REVIEWS } from "../../../internal/api/generated/authorization-v1.ts";
import { CERTIFICATE_SIGNING_REQUESTS } from "../../../internal/api/generated/certificates-v1.ts";
import {
  CONFIG_MAPS,
  NAMESPACES,
  NODES,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  PODS,
  SERVICE_ACCOUNTS,
} from "../../../internal/api/generated/core-v1.ts";
import { VOLUME_ATTRIBUTES_CLASSES } from "../../../internal/api/generated/storage-v1.ts";
import { containers, dryCreate, grant, make, ruleOf, until } from "../access/setup.ts";
import { signingRequest } from "../access/signing-request.ts";
import { Api } from "../support/api.ts";
import { claimOf } from "./objects.ts";

const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";

export function objectsSuite(pair) {
  test("NamespaceLifecycle keeps new objects out of missing and terminating namespaces", () =>
    pair.agree(async (api) => {
      const options = { message: /.*/ };
      for (const name of ["default", "kube-system", "kube-public", "kube-node-lease"]) {
        await api.delete(api.path(NAMESPACES, `${name}?dryRun=All`), undefined, {
          ...options,
          mask: (outcome) => delete outcome.body.metadata,
        });
      }
      await make(api, CONFIG_MAPS, "old");
      await make(api, PODS, "old", { spec: { containers } });
      await api.quiet.delete(api.path(NAMESPACES, api.namespace));
      await until(
        () => dryCreate(api.quiet, CONFIG_MAPS, {}),
        ({ status }) => status === 403,
      );
      const applied = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "new" } };
      for (const namespace of [api.namespace, "missing"]) {
        const path = (resource, rest?) => new Api(api.server, namespace).path(resource, rest);
        for (const metadata of [{ name: "new" }, { generateName: "new-" }])
          await api.post(path(CONFIG_MAPS), { metadata }, options);
        await api.patch(path(CONFIG_MAPS, "new?fieldManager=a"), "apply", applied, options);
        await api.patch(path(CONFIG_MAPS, "old"), "merge", { data: { a: "b" } });
        await api.post(path(SERVICE_ACCOUNTS, "default/token"), {}, options);
        await api.post(
          path(PODS, "old/eviction"),
          { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: "old" } },
          options,
        );
        await api.post(path(LOCAL_SUBJECT_ACCESS_REVIEWS), { spec: { user: "a", resourceAttributes: { namespace } } });
        await api.delete(path(CONFIG_MAPS, "old"));
      }
    }));

  test("ServiceAccount gives a pod its account's token and pull Secrets", () =>
    pair.agree(async (api) => {
      await make(api, SERVICE_ACCOUNTS, "quiet", {
        automountServiceAccountToken: false,
        imagePullSecrets: [{ name: "pull" }],
      });
      const strict = { annotations: { "kubernetes.io/enforce-mountable-secrets": "true" } };
      await make(api, SERVICE_ACCOUNTS, "strict", {
        metadata: strict,
        secrets: [{ name: "listed" }],
        imagePullSecrets: [{ name: "pull" }],
      });
      const mounting = { name: "init", image: "a", volumeMounts: [{ name: "own", mountPath: TOKEN_PATH }] };
      const reading = (name) => [
        { name: "more", image: "a", envFrom: [{ secretRef: { name } }] },
        { name: "more", image: "a", env: [{ name: "A", valueFrom: { secretKeyRef: { name, key: "a" } } }] },
      ];
      const specs = [
        ...[undefined, true, false].map((automountServiceAccountToken) => ({ automountServiceAccountToken })),
        { volumes: [{ name: "own" }], initContainers: [mounting] },
        { volumes: [{ name: "own" }], containers: [mounting] },
        { volumes: [{ name: "kube-api-access-mine" }] },
        ...["listed", "pull"].flatMap((name) => [
          { imagePullSecrets: [{ name }] },
          { volumes: [{ name: "a", secret: { secretName: name } }] },
          { volumes: [{ name: "a", projected: { sources: [{ secret: { name } }] } }] },
          ...reading(name).map((container) => ({ initContainers: [container] })),
        ]),
      ];
      const message = /error looking up service account.*/;
      for (const serviceAccountName of [undefined, "quiet", "strict"]) {
        for (const spec of specs)
          await dryCreate(api, PODS, { spec: { containers, serviceAccountName, ...spec } }, { message });
      }
      const metadata = { annotations: { "kubernetes.io/config.mirror": "a" } };
      for (const spec of [...specs, { serviceAccountName: "default" }])
        await dryCreate(api, PODS, { metadata, spec: { containers, nodeName: "a", ...spec } });
      await dryCreate(api, PODS, { spec: { containers, serviceAccountName: "none" } }, { message });
      await make(api, PODS, "strict", { spec: { containers, serviceAccountName: "strict" } });
      await make(api, PODS, "mirror", { metadata, spec: { containers, nodeName: "a" } });
      for (const name of ["strict", "mirror"]) {
        for (const container of [...reading("listed"), ...reading("other")]) {
          await api.patch(api.path(PODS, `${name}/ephemeralcontainers?dryRun=All`), "merge", {
            spec: { ephemeralContainers: [container] },
          });
        }
      }
    }));

  test("new nodes are tainted, and pods tolerate a failing node for a while", () =>
    pair.agree(async (api) => {
      const key = "node.kubernetes.io/not-ready";
      for (const effect of ["NoSchedule", "NoExecute"])
        await dryCreate(api, NODES, { spec: { taints: [{ key, effect, value: "a" }] } });
      for (const toleration of [
        {},
        { key },
        { key, effect: "NoSchedule" },
        { effect: "NoExecute" },
        { key, operator: "Equal", value: "a" },
      ]) {
        await dryCreate(api, PODS, { spec: { containers, tolerations: [{ operator: "Exists", ...toleration }] } });
      }
      await make(api, PODS, "old", { spec: { containers } });
      await api.patch(api.path(PODS, "old"), "merge", { spec: { tolerations: null } });
    }));

  test("storage objects get their protecting finalizers once", () =>
    pair.agree(async (api) => {
      const objects = [
        [PERSISTENT_VOLUME_CLAIMS, "pvc", claimOf("1")],
        [
          PERSISTENT_VOLUMES,
          "pv",
          { spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "1" }, hostPath: { path: "/a" } } },
        ],
        [VOLUME_ATTRIBUTES_CLASSES, "vac", { driverName: "a", parameters: { a: "b" } }],
      ];
      for (const [resource, short, object] of objects) {
        for (const finalizers of [[], ["example.com/a"], [`kubernetes.io/${short}-protection`]]) {
          await dryCreate(api, resource, { metadata: { finalizers }, ...object });
        }
      }
    }));

  test("approving and signing take a right to the signer, and nobody asks for system:masters", () =>
    pair.agree(async (api) => {
      const { group } = CERTIFICATE_SIGNING_REQUESTS;
      const writer = ruleOf("create patch", `${group} *`);
      const asker = await grant(api, "asker", [writer], { everywhere: true });
      for (const signer of ["kubernetes.io/kube-apiserver-client", "example.com/a"]) {
        for (const subject of [
          "O=staff, CN=ann",
          "O=staff, O=system:masters, CN=ann",
          "O=staff+O=system:masters, CN=ann",
        ]) {
          const options = { as: asker, message: /use of .* is not allowed/, label: `${signer} ${subject}` };
          await dryCreate(api, CERTIFICATE_SIGNING_REQUESTS, await signingRequest(subject, signer), options);
        }
      }
      await api.post(
        api.path(CERTIFICATE_SIGNING_REQUESTS),
        { metadata: { name: "asked" }, ...(await signingRequest("CN=ann", "example.com/a")) },
        { as: asker },
      );
      const rights = [
        "approve example.com/a",
        "approve example.com/*",
        "sign example.com/a",
        "sign example.com/*",
        "* example.com/b",
        "* *",
      ];
      const condition = (type) => ({ status: { conditions: [{ type, status: "True" }] } });
      const changes = [
        {},
        { metadata: { labels: { a: "b" } } },
        condition("Approved"),
        condition("Failed"),
        { ...condition("Failed"), spec: { signerName: "example.com/b" } },
      ];
      for (const [index, right] of rights.entries()) {
        const [verb, signer] = right.split(" ");
        const as = await grant(api, `user-${index}`, [writer, ruleOf(verb, `${group} signers`, signer)], {
          everywhere: true,
        });
        for (const part of ["approval", "status"]) {
          for (const change of changes) {
            const options = { as, message: /user not permitted.*/, label: `${right} ${JSON.stringify(change)}` };
            await api.patch(
              api.path(CERTIFICATE_SIGNING_REQUESTS, `asked/${part}?dryRun=All`),
              "merge",
              change,
              options,
            );
          }
        }
      }
    }));
}
