import { test } from "vitest";
import { PERSISTENT_VOLUME_CLAIMS, PODS } from "../../../internal/api/generated/core-v1.ts";
import { INGRESS_CLASSES, INGRESSES } from "../../../internal/api/generated/networking-v1.ts";
import { RUNTIME_CLASSES } from "../../../internal/api/generated/node-v1.ts";
import { PRIORITY_CLASSES } from "../../../internal/api/generated/scheduling-v1.ts";
import { STORAGE_CLASSES } from "../../../internal/api/generated/storage-v1.ts";
import { containers, dryCreate, make, until } from "../access/setup.ts";
import { claimOf } from "./objects.ts";

const tryPod = (api, spec, options?) => dryCreate(api, PODS, { spec: { containers, ...spec } }, options);
const marked = (key, value = "true") => ({ metadata: { annotations: { [key]: value } } });
const isCreated = ({ status }) => status === 201;

export function classesSuite(pair) {
  test("RuntimeClass gives overhead, a node selector and tolerations", () =>
    pair.agree(async (api) => {
      const tolerations = [
        { key: "a", operator: "Exists" },
        { key: "b", operator: "Equal", value: "1", effect: "NoExecute", tolerationSeconds: 60 },
        { key: "c", value: "1" },
      ];
      await make(api, RUNTIME_CLASSES, "plain", { handler: "a" });
      await make(api, RUNTIME_CLASSES, "heavy", {
        handler: "a",
        overhead: { podFixed: { cpu: "1" } },
        scheduling: { nodeSelector: { a: "1" }, tolerations },
      });
      const specs = [
        ...[undefined, { cpu: "1000m" }, { cpu: "2" }, { cpu: "1", memory: "1" }].map((overhead) => ({ overhead })),
        ...[{ a: "1", b: "2" }, { a: "2" }].map((nodeSelector) => ({ nodeSelector })),
        ...[
          { operator: "Exists" },
          { key: "a", operator: "Equal", value: "1" },
          { key: "c", operator: "Equal", value: "1", effect: "NoSchedule" },
          { key: "c", value: "1", effect: "NoSchedule" },
          ...[undefined, 30, 60, 90].map((tolerationSeconds) => ({ ...tolerations[1], tolerationSeconds })),
        ].map((toleration) => ({ tolerations: [toleration, toleration] })),
      ];
      for (const runtimeClassName of ["heavy", "plain", "none", "", "a/b", undefined]) {
        for (const spec of specs)
          await tryPod(api, { runtimeClassName, ...spec }, { message: /RuntimeClass ".*" not found/ });
      }
    }));

  test("PersistentVolumeClaimResize lets a bound claim grow if its class allows", () =>
    pair.agree(async (api) => {
      await make(api, STORAGE_CLASSES, "fixed", { provisioner: "a" });
      await make(api, STORAGE_CLASSES, "growing", { provisioner: "a", allowVolumeExpansion: true });
      for (const storageClassName of ["growing", "fixed", "none", ""]) {
        for (const phase of ["Bound", "Pending"]) {
          const name = `${phase.toLowerCase()}-${storageClassName}x`;
          const status = { phase, capacity: { storage: "1Gi" } };
          await make(api, PERSISTENT_VOLUME_CLAIMS, name, { ...claimOf("2Gi", { storageClassName }), status });
          const resize = (client, size) =>
            client.patch(api.path(PERSISTENT_VOLUME_CLAIMS, `${name}?dryRun=All`), "merge", claimOf(size));
          if (name === "bound-growingx")
            await until(
              () => resize(api.quiet, "3Gi"),
              ({ status }) => status === 200,
            );
          for (const size of ["1Gi", "1500Mi", "2048Mi", "3Gi"]) await resize(api, size);
        }
      }
    }));

  test("a claim or an Ingress without a class gets the default", () =>
    pair.agree(async (api) => {
      const ingress = (spec) => ({
        spec: { defaultBackend: { service: { name: "a", port: { number: 1 } } }, ...spec },
      });
      const kinds = [
        {
          classes: [STORAGE_CLASSES, { provisioner: "a" }, "storageclass.beta.kubernetes.io/is-default-class"],
          users: [
            PERSISTENT_VOLUME_CLAIMS,
            (spec) => claimOf("1", spec),
            "storageClassName",
            "volume.beta.kubernetes.io/storage-class",
          ],
        },
        {
          classes: [
            INGRESS_CLASSES,
            { spec: { controller: "example.com/a" } },
            "ingressclass.kubernetes.io/is-default-class",
          ],
          users: [INGRESSES, ingress, "ingressClassName", "kubernetes.io/ingress.class"],
        },
      ];
      for (const { classes, users } of kinds) {
        const [[classResource, content, mark], [resource, objectOf, field, annotation]] = [classes, users];
        await dryCreate(api, resource, objectOf({}));
        // Later ones have earlier names, so the answer is the same whether or not they are made within one second.
        for (const [name, value] of Object.entries({ older: "true", newer: "true", almost: "True" })) {
          await make(api, classResource, name, { ...content, ...marked(mark, value) });
        }
        await until(
          () => dryCreate(api.quiet, resource, objectOf({})),
          ({ json }) => json.spec[field] === "newer",
        );
        for (const value of [undefined, "", "other"]) await dryCreate(api, resource, objectOf({ [field]: value }));
        for (const value of ["", "other"])
          await dryCreate(api, resource, { ...objectOf({}), ...marked(annotation, value) });
      }
    }));

  test("Priority turns a class into a number, and keeps to one default", () =>
    pair.agree(async (api) => {
      await make(api, PRIORITY_CLASSES, "patient", { value: 7, preemptionPolicy: "Never" });
      await until(() => tryPod(api.quiet, { priorityClassName: "patient" }), isCreated);
      const tryAll = async () => {
        for (const priorityClassName of [undefined, "patient", "system-node-critical", "none"]) {
          for (const more of [
            {},
            { priority: 0 },
            { priority: 7 },
            { preemptionPolicy: "Never" },
            { preemptionPolicy: "PreemptLowerPriority" },
          ]) {
            await tryPod(api, { priorityClassName, ...more }, { message: /no PriorityClass with name .* was found/ });
          }
        }
      };
      await tryAll();
      await make(api, PODS, "old", { spec: { containers, priorityClassName: "patient" } });
      for (const spec of [{ priority: null, preemptionPolicy: null }, { priority: 8 }, { priorityClassName: null }]) {
        await api.patch(api.path(PODS, "old"), "merge", { spec });
      }
      await make(api, PRIORITY_CLASSES, "usual", { value: 3, globalDefault: true });
      await until(
        () => tryPod(api.quiet, {}),
        ({ json }) => json.spec.priority === 3,
      );
      await tryAll();
      await dryCreate(api, PRIORITY_CLASSES, { value: 1, globalDefault: true });
      for (const name of ["usual", "patient"])
        await api.patch(api.path(PRIORITY_CLASSES, name), "merge", { globalDefault: true, description: "a" });
    }));
}
