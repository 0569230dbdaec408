import { test } from "vitest";
import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS, NAMESPACES, PODS, SECRETS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { containers, make } from "../access/setup.ts";
import { apply, deploymentOf, inContainer, inPod, RICH_DEPLOYMENT, whole } from "./samples.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const scaleOf = (spec) => ({ apiVersion: "autoscaling/v1", kind: "Scale", spec });

const ODD_CONFIGS = [
  ...[
    { kind: "Pod" },
    { kind: undefined },
    { apiVersion: "apps/v2" },
    { apiVersion: undefined },
    { other: 1 },
    { status: { replicas: 1 } },
  ],
  ...[
    ...[
      { name: "other" },
      { name: undefined },
      { namespace: "other" },
      { uid: "1" },
      { resourceVersion: "1" },
      { generation: 7 },
    ],
    ...[[], [{}], null].map((managedFields) => ({ managedFields })),
    { creationTimestamp: null },
    { creationTimestamp: "2001-02-03T04:05:06Z" },
    ...[{}, null, { a: null }, { a: 1 }, { z: true }, []].map((labels) => ({ labels })),
    ...[[], null, ["x.io/a", "x.io/a"], [null], ["x.io/c", "x.io/z", "x.io/a"]].map((finalizers) => ({ finalizers })),
    { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "a" }] },
  ].map((metadata) => ({ metadata })),
  ...[
    null,
    {},
    [],
    { replicas: null },
    { replicas: "1" },
    { replicas: 1.5 },
    { replicas: 2 ** 40 },
    { strategy: {} },
    { strategy: null },
    { selector: {} },
    { paused: false },
  ].map((spec) => ({ spec })),
  ...[
    [],
    null,
    [{}],
    [null],
    [{ name: null }],
    [{ name: 1 }],
    [{ name: "c" }, { name: "a" }],
    [{ name: "a" }, { name: "a" }],
    {},
  ].map((list) => inPod({ containers: list })),
  inPod({ tolerations: [] }),
  inPod({ tolerations: null }),
  inPod({ imagePullSecrets: [{}] }),
  inPod({ volumes: [{ name: "a", hostPath: { path: "/a" } }] }),
  ...[
    { $patch: "delete" },
    { args: [] },
    { args: ["1", null] },
    { env: [{ name: "A", value: "new" }] },
    { env: [{ name: "C" }, { name: "B" }] },
    { ports: [{ containerPort: 53, name: "tcp" }] },
    { ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "TCP" }] },
    { ports: [{ protocol: "UDP" }] },
    ...[1, "1000m", 0.5, "a", true, {}].map((cpu) => ({ resources: { limits: { cpu } } })),
    { resources: {}, securityContext: {} },
  ].map(inContainer),
];

export function applySuite(pair) {
  test("odd configurations, on an object and on none", () =>
    pair.agree(async (api) => {
      await make(api, DEPLOYMENTS, "web", RICH_DEPLOYMENT);
      for (const config of ODD_CONFIGS) {
        for (const force of [false, true])
          await apply(api, DEPLOYMENTS, "web", `a&dryRun=All&force=${force}`, config, {
            label: `${force} ${JSON.stringify(config)}`,
          });
        if (config.metadata) await apply(api, CONFIG_MAPS, "new", "a&dryRun=All", config);
      }
    }));

  test("the body is YAML, and the manager is needed", () =>
    pair.agree(async (api) => {
      const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";
      const data = [
        "{a: b}",
        "{a: yes}",
        "{1: a}",
        "{a: b, a: c}",
        "&x {a: b}\nbinaryData: {}",
        "{constructor: a, __proto__: b}",
        "{<<: {a: b}}",
      ];
      const bodies = [
        "",
        "null",
        "[]",
        "a",
        "{",
        `\uFEFF${head}`,
        `---\n${head}---\nother: 1\n`,
        head.replaceAll("\n", "\r\n"),
        ...data.map((it) => `${head}data: ${it}\n`),
      ];
      for (const validation of ["Strict", "Warn", "Ignore"]) {
        for (const body of bodies)
          await apply(api, CONFIG_MAPS, "web", `a&dryRun=All&fieldValidation=${validation}`, body);
      }
      for (const manager of ["", "x".repeat(128), "x".repeat(129), "a%00", "%22a%20%3C%C3%A9"])
        await apply(api, CONFIG_MAPS, "web", `${manager}&dryRun=All`, head);
    }));

  test("managers share, conflict, force and let go", () =>
    pair.agree(async (api) => {
      let version;
      const steps = [
        ["a", { x: "1", y: "1" }],
        ["a", { x: "1", y: "1" }],
        ["b", { x: "1" }],
        ["c", { x: "2" }],
        ["c", { x: "2", y: "2" }],
        ["a", { y: "1" }],
        ["c&force=true", { x: "2", y: "2" }],
        ["a", {}],
        ["c", undefined],
        ["c", undefined],
      ];
      for (const [manager, data] of steps) {
        const { metadata } = (await apply(api, CONFIG_MAPS, "web", manager, { data })).json;
        api.note("is a new version", metadata.resourceVersion !== version);
        version = metadata.resourceVersion ?? version;
      }
    }));

  test("an apply that the server rewrites makes no new version the second time", () =>
    pair.agree(async (api) => {
      const cases = [
        [SECRETS, { stringData: { a: "b" } }],
        [SERVICES, { spec: { clusterIP: "None", ports: [{ port: 80, targetPort: 0 }] } }],
        [
          DEPLOYMENTS,
          deploymentOf({ containers: [{ ...containers[0], env: [], resources: { limits: { cpu: 0.5 } } }] }),
        ],
        [CLUSTER_ROLES, { rules: [] }],
        [PODS, { spec: { containers } }],
        [NAMESPACES, { spec: {}, status: {} }],
      ];
      for (const [resource, config] of cases) {
        const applyIt = async () =>
          (await apply(api, resource, `${api.namespace}-a`, "a", config)).json.metadata.resourceVersion;
        const [first, second] = [await applyIt(), await applyIt()];
        api.note(resource.kind, first === second);
        await apply(api, resource, `${api.namespace}-a`, "a", {});
      }
    }));

  test("status and scale have managers of their own", () =>
    pair.agree(async (api) => {
      const get = () => api.get(api.path(DEPLOYMENTS, "web"));
      for (const [part, config] of Object.entries({ status: { other: 1 }, scale: scaleOf({ replicas: 1 }) }))
        await apply(api, DEPLOYMENTS, `web/${part}`, "a", config);
      await apply(api, DEPLOYMENTS, "web", "a", {
        ...deploymentOf(undefined, { replicas: 2 }),
        status: { replicas: 9 },
      });
      const condition = (type) => ({ conditions: [{ type, status: "True" }] });
      const steps = [
        [
          "status",
          "a",
          {
            metadata: { labels: { a: "1" }, annotations: { a: "1" } },
            spec: { replicas: 5 },
            status: { replicas: 1, ...condition("A") },
          },
        ],
        ["status", "b", { status: { replicas: 2 } }],
        ["status", "b", { status: condition("B") }],
        ["status", "a", { status: {} }],
        ["scale", "b", scaleOf({ replicas: 3 })],
        ["scale", "b", scaleOf({ replicas: 2 })],
        ["scale", "c&force=true", scaleOf({ replicas: 3 })],
        ["scale", "c", { ...scaleOf({ replicas: 4 }), metadata: { labels: { a: "1" } }, status: { replicas: 1 } }],
        ["scale", "c", { spec: { replicas: 4 } }],
        ["scale", "c", scaleOf({ replicas: -1 })],
        ["scale", "c", scaleOf({ replicas: 0 })],
        ["scale", "c", scaleOf({})],
      ];
      for (const [part, manager, config] of steps) {
        await apply(api, DEPLOYMENTS, `web/${part}`, manager, config);
        await get();
      }
      await api.put(api.path(DEPLOYMENTS, "web/scale?fieldManager=autoscaler"), {
        metadata: { name: "web" },
        spec: { replicas: 7 },
      });
      await apply(api, DEPLOYMENTS, "web", "a", deploymentOf(undefined, { replicas: 2 }));
      await apply(api, DEPLOYMENTS, "web", "a", deploymentOf());
    }));

  test("a write to scale that changes nothing takes nothing", () =>
    pair.agree(async (api) => {
      await make(api, DEPLOYMENTS, "web", deploymentOf());
      await api.patch(api.path(DEPLOYMENTS, "web/scale?fieldManager=autoscaler"), "merge", { spec: { replicas: 1 } });
      await api.get(api.path(DEPLOYMENTS, "web"));
    }));

  test("a pod's parts take an apply", () =>
    pair.agree(async (api) => {
      const sized = (cpu) => ({ spec: { containers: [{ ...containers[0], resources: { requests: { cpu } } }] } });
      await apply(api, PODS, "web", "a", sized("1"));
      for (const manager of ["b", "b&force=true"])
        await apply(api, PODS, "web/resize", manager, { metadata: { labels: { a: "1" } }, ...sized("2") });
      await apply(api, PODS, "web/ephemeralcontainers", "c", {
        spec: { ephemeralContainers: [{ name: "debug", image: "a" }], hostname: "a" },
      });
      await apply(api, PODS, "web/status", "d", {
        metadata: { labels: { a: "1" } },
        status: { podIPs: [{ ip: "10.0.0.1" }], phase: "Running" },
      });
      await apply(api, PODS, "web", "a", sized("1"));
    }));

  test("kubectl takes over from its client-side apply, and keeps the annotation true", () =>
    pair.agree(async (api) => {
      const data = { a: "1", b: "1", c: "1" };
      const texts = {
        good: JSON.stringify(whole(CONFIG_MAPS, "good", { data })),
        partial: JSON.stringify(whole(CONFIG_MAPS, "partial", { data: { b: "1" } })),
        version: JSON.stringify({ ...whole(CONFIG_MAPS, "version", { data }), apiVersion: "v2" }),
        unknown: JSON.stringify(whole(CONFIG_MAPS, "unknown", { data, other: 1 })),
        garbled: "{",
        empty: "",
      };
      for (const [name, text] of Object.entries(texts)) {
        const metadata = { name, annotations: { [LAST_APPLIED]: text } };
        await api.post(`${api.path(CONFIG_MAPS)}?fieldManager=kubectl-client-side-apply`, { metadata, data });
        await api.patch(api.path(CONFIG_MAPS, `${name}?fieldManager=editor`), "merge", { data: { c: "2" } });
        await apply(api, CONFIG_MAPS, name, "other", { data: { a: "2" } });
        await apply(api, CONFIG_MAPS, name, "kubectl", { data: { a: "2", c: "3" } });
        await apply(api, CONFIG_MAPS, name, "kubectl", { data: { a: "<é&\u2028>" } });
        await apply(api, CONFIG_MAPS, name, "kubectl&force=true", {
          metadata: { annotations: { [LAST_APPLIED]: "{}" } },
          data: { a: "4" },
        });
        await apply(
          api,
          CONFIG_MAPS,
          name,
          "kubectl",
          { data: { big: "x".repeat(270_000) } },
          { label: "too large for an annotation" },
        );
      }
    }));
}
