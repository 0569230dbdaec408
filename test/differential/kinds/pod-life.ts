import { expect } from "vitest";
import { BINDINGS, PODS } from "../../../internal/api/generated/core-v1.ts";
import { POD_DISRUPTION_BUDGETS } from "../../../internal/api/generated/policy-v1.ts";
import { container, labels, nodeTerm, TIME } from "../seeds/parts/common.ts";
import {
  annotated,
  create,
  crossed,
  inSpec,
  inStatus,
  merged,
  replacing,
  showStatuses,
  showTable,
  tryPatches,
  trySelectors,
} from "../support/variants.ts";

const podWith = (spec?, metadata?) => ({
  metadata: { labels, ...metadata },
  spec: { containers: [container], automountServiceAccountToken: false, ...spec },
});
const bound = { nodeName: "one" };
const mirrored = { annotations: { "kubernetes.io/config.mirror": "a" } };
const [setup, sidecar] = [
  { name: "setup", image: "a:1" },
  { name: "proxy", image: "a:1", restartPolicy: "Always" },
];
const holds = (type, status = "True", reason?) => ({ type, status, reason });
const STATES = [
  {},
  { running: {} },
  { waiting: {} },
  { waiting: { reason: "PodInitializing" } },
  { waiting: { reason: "CrashLoopBackOff" } },
  { terminated: { exitCode: 0, reason: "Completed" } },
  { terminated: { exitCode: 1, reason: "Error" } },
  { terminated: { exitCode: 1 } },
  { terminated: { exitCode: 137, signal: 9 } },
];
const restarted = { restartCount: 2, lastState: { terminated: { exitCode: 1, finishedAt: TIME } } };

export const scripts = {
  async "what an update may change"(api) {
    const toleration = { key: "busy", operator: "Exists", effect: "NoExecute", tolerationSeconds: 5 };
    const spec = {
      ...bound,
      activeDeadlineSeconds: 100,
      tolerations: [toleration],
      initContainers: [setup],
      containers: [{ ...container, resources: { limits: { memory: "1Ki" } } }],
    };
    const path = await create(api, PODS, "web", podWith(spec));
    await tryPatches(api, path, [
      ...[null, 0, 50, 200].map((activeDeadlineSeconds) => inSpec({ activeDeadlineSeconds })),
      ...["web:2", "", " web"].flatMap((image) => [
        inSpec({ containers: [{ name: "main", image }] }),
        inSpec({ initContainers: [{ name: "setup", image }] }),
      ]),
      ...[{ tolerationSeconds: 1 }, { key: "other" }, { effect: "NoSchedule" }].map((change) =>
        replacing("/spec/tolerations/0", { ...toleration, ...change }),
      ),
      ...["1024", "2Ki"].map((memory) => replacing("/spec/containers/0/resources/limits", { memory })),
      ...[
        "kubernetes.io/config.mirror",
        "container.apparmor.security.beta.kubernetes.io/main",
        "seccomp.security.alpha.kubernetes.io/pod",
      ].map((key) => annotated({ [key]: "unconfined" })),
      inSpec({ ephemeralContainers: [{ name: "debug", image: "a" }] }),
      inSpec({ schedulingGates: [{ name: "late" }] }),
    ]);
    await tryPatches(api, path, [inSpec({ hostname: "a" })], {
      message: /pod updates may not change fields other than/,
    });
    const mirror = await create(api, PODS, "mirror", podWith(bound, mirrored));
    for (const at of [mirror, `${mirror}/status`])
      await tryPatches(
        api,
        at,
        [null, "b"].map((value) => annotated({ "kubernetes.io/config.mirror": value })),
      );
  },

  async "a pod at a gate may only fit fewer nodes"(api) {
    const extra = { key: "disk", operator: "Exists" };
    const [longer, reordered] = [
      [...nodeTerm.matchExpressions, extra],
      [extra, ...nodeTerm.matchExpressions],
    ].map((matchExpressions) => ({ ...nodeTerm, matchExpressions }));
    const affinities = [[nodeTerm], [longer], [reordered], [nodeTerm, nodeTerm], [{}]].map((nodeSelectorTerms) => ({
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    }));
    const all = [null, {}, { nodeAffinity: {} }, { podAffinity: {} }, ...affinities];
    for (const [index, affinity] of all.entries()) {
      const path = await create(api, PODS, `web-${index}`, podWith({ schedulingGates: [{ name: "a" }], affinity }));
      await tryPatches(
        api,
        path,
        all.map((it) => replacing("/spec/affinity", it)),
      );
      await tryPatches(api, path, [
        inSpec({ schedulingGates: null, nodeSelector: { a: "b" } }),
        inSpec({ schedulingGates: null, ...bound }),
      ]);
    }
  },

  async "ephemeral containers"(api) {
    const debug = { name: "debug", image: "a" };
    const path = `${await create(api, PODS, "web", podWith({ volumes: [{ name: "data" }], initContainers: [setup] }))}/ephemeralcontainers`;
    const adding = (fields) => inSpec({ ephemeralContainers: [{ ...debug, ...fields }] });
    const mount = { name: "data", mountPath: "/a" };
    await tryPatches(
      api,
      path,
      [
        ...["main", "setup", "debug", "absent"].flatMap((name) => [{ name }, { targetContainerName: name }]),
        ...[{}, { subPath: "a" }, { subPathExpr: "a" }, { name: "absent" }].map((fields) => ({
          volumeMounts: [{ ...mount, ...fields }],
        })),
        ...["lifecycle", "livenessProbe", "readinessProbe", "startupProbe", "resources", "securityContext"].map(
          (field) => ({ [field]: {} }),
        ),
        { image: "" },
        { image: " a" },
        { ports: [{ containerPort: 80 }] },
        { resources: { limits: { cpu: "1" } } },
        { resizePolicy: [{ resourceName: "cpu", restartPolicy: "NotRequired" }] },
        { restartPolicy: "Always" },
        { env: [{ name: "A", value: "a" }], stdin: true, tty: true, command: ["sh"] },
      ].map(adding),
    );
    await api.patch(
      path,
      "strategic",
      merged(adding({}), annotated({ a: "b" }), inSpec({ hostname: "a" }), inStatus({ phase: "Failed" })),
    );
    await tryPatches(api, path, [
      adding({ image: "b" }),
      adding({ name: "second" }),
      inSpec({ ephemeralContainers: null }),
    ]);
    await tryPatches(api, api.path(PODS, "web"), [inSpec({ ephemeralContainers: null })]);
    await api.put(path, (await api.get(path)).json);
    await tryPatches(api, `${await create(api, PODS, "mirror", podWith(bound, mirrored))}/ephemeralcontainers`, [
      adding({}),
    ]);
  },

  async resize(api) {
    const [small, large] = [
      { cpu: "1", memory: "1Gi" },
      { cpu: "2", memory: "2Gi" },
    ];
    const sizes = [
      {},
      { requests: small },
      { requests: small, limits: large },
      { limits: small },
      { limits: large },
      { limits: { ...small, "ephemeral-storage": "1Gi" } },
    ];
    const places = ["containers/0", "initContainers/0", "initContainers/1"];
    for (const [index, resources] of sizes.entries()) {
      const sized = (it) => ({ ...it, resources });
      const path = await create(
        api,
        PODS,
        `web-${index}`,
        podWith({ containers: [sized(container)], initContainers: [setup, sidecar].map(sized) }),
      );
      await tryPatches(
        api,
        `${path}/resize`,
        places.flatMap((place) => sizes.map((size) => replacing(`/spec/${place}/resources`, size))),
      );
    }
    const spec = { containers: [{ ...container, resources: { requests: small } }] };
    const growth = inSpec({ containers: [{ name: "main", resources: { requests: large } }] });
    const path = await create(api, PODS, "web", podWith(spec));
    await tryPatches(api, `${path}/resize`, [
      merged(growth, annotated({ a: "b" }), inSpec({ hostname: "a" })),
      replacing("/spec/containers/0/resizePolicy", [{ resourceName: "memory", restartPolicy: "RestartContainer" }]),
      replacing("/spec/containers/0/image", "web:2"),
      replacing("/spec/containers/0/name", "other"),
      replacing("/spec/containers/-", setup),
      replacing("/spec/initContainers", [setup]),
      replacing("/spec/resources", { limits: large }),
    ]);
    await api.patch(`${path}/resize?fieldManager=resizer&force=true&dryRun=All`, "apply", {
      apiVersion: "v1",
      kind: "Pod",
      ...merged(growth, annotated({ a: "b" }), { metadata: { name: "web" } }),
    });
    await tryPatches(api, `${path}/resize`, [replacing("/spec/containers/0/resources", { limits: large })], {
      message: /QOS Class may not change as a result of resizing/,
    });
    for (const resources of [undefined, { requests: small }]) {
      await api.patch(
        `${path}/status`,
        "merge",
        inStatus({ containerStatuses: [{ name: "main", state: { running: {} }, resources }] }),
      );
      await tryPatches(api, `${path}/resize`, [growth]);
    }
    const claiming = {
      containers: [{ ...container, resources: { requests: small, claims: [{ name: "a" }] } }],
      resourceClaims: [{ name: "a", resourceClaimName: "a" }],
    };
    const others = {
      windows: podWith({ ...spec, os: { name: "windows" } }),
      shared: podWith({ ...spec, resources: { limits: large } }),
      mirror: podWith({ ...spec, ...bound }, mirrored),
      claiming: podWith(claiming),
    };
    for (const [name, pod] of Object.entries(others))
      await tryPatches(api, `${await create(api, PODS, name, pod)}/resize`, [growth]);
  },

  async "a container that has ended stays so"(api) {
    const statusWith = (state) => ({
      containerStatuses: [{ name: "main", state }],
      initContainerStatuses: [
        { name: "setup", state },
        { name: "proxy", state },
      ],
      ephemeralContainerStatuses: [{ name: "debug", state }],
    });
    for (const { restartPolicy, exitCode } of crossed({
      restartPolicy: ["Always", "OnFailure", "Never"],
      exitCode: [0, 1],
    })) {
      const path = await create(
        api,
        PODS,
        `${restartPolicy.toLowerCase()}-${exitCode}`,
        podWith({ restartPolicy, initContainers: [setup, sidecar] }),
      );
      await api.patch(`${path}/status`, "merge", inStatus(statusWith({ terminated: { exitCode } })));
      await tryPatches(api, `${path}/status`, [
        replacing("/status", statusWith({ running: {} })),
        replacing("/status", {}),
      ]);
    }
  },

  async "a new pod that claims a QoS class"(api) {
    const { json } = await api.post(
      api.path(PODS),
      merged(podWith({}, { name: "web" }), inStatus({ qosClass: "Guaranteed" })),
    );
    expect(json.status.qosClass).toBe(api.server.name === "proa" ? "BestEffort" : "Guaranteed");
  },

  async addresses(api) {
    const lists = [
      undefined,
      ["10.0.0.1"],
      ["10.0.0.2", "::2"],
      ["10.0.0.1", "10.0.0.2"],
      ["010.0.0.1"],
      ["10.0.0.1", "10.0.0.1"],
    ].map((list) => list?.map((ip) => ({ ip })));
    const path = await create(api, PODS, "web", podWith(bound));
    await tryPatches(
      api,
      `${path}/status`,
      [
        ...crossed({ podIP: [undefined, "10.0.0.1", "a"], podIPs: lists }),
        ...crossed({ hostIP: [undefined, "10.0.0.1", "a"], hostIPs: lists }),
      ].map(inStatus),
    );
  },

  async "its row in each state"(api) {
    const path = await create(
      api,
      PODS,
      "web",
      podWith(
        {
          ...bound,
          containers: [container, { name: "second", image: "a:1" }],
          initContainers: [sidecar, setup],
          readinessGates: [{ conditionType: "a" }],
        },
        { finalizers: ["example.com/hold"] },
      ),
    );
    const serving = { state: { running: {} }, ready: true, started: true };
    const conditions = [undefined, [holds("Initialized"), holds("Ready"), holds("a")]];
    await showStatuses(
      api,
      path,
      [
        ...crossed({
          conditions,
          initContainerStatuses: STATES.flatMap((state) => [
            [{ name: "proxy", state, ...restarted }],
            [
              { name: "proxy", ...serving },
              { name: "setup", state, ...restarted },
            ],
          ]),
          containerStatuses: [[{ name: "main", ...serving }]],
        }),
        ...crossed({
          conditions,
          containerStatuses: STATES.flatMap((state) =>
            [serving, { state: STATES[5] }, { state: STATES[6] }].map((second) => [
              { name: "main", state, ...restarted },
              { name: "second", ...second },
            ]),
          ),
        }),
        { conditions: [holds("PodScheduled", "False", "SchedulingGated")] },
      ].map((status) => ({ phase: "Running", ...status })),
    );
    const ends = crossed({ phase: ["Pending", "Succeeded", "Failed"], reason: [undefined, "Evicted", "NodeLost"] });
    await showStatuses(api, path, ends);
    await api.delete(path);
    await showStatuses(api, path, ends);
  },

  async "field selectors"(api) {
    await create(api, PODS, "plain", podWith());
    const path = await create(
      api,
      PODS,
      "web",
      podWith({ ...bound, hostNetwork: true, restartPolicy: "Never", schedulerName: "ours" }),
    );
    await api.patch(
      `${path}/status`,
      "merge",
      inStatus({ phase: "Running", podIP: "10.0.0.1", nominatedNodeName: "two" }),
    );
    const values = {
      "spec.nodeName": "one",
      "spec.host": "one",
      "spec.restartPolicy": "Never",
      "spec.schedulerName": "ours",
      "spec.serviceAccountName": "default",
      "spec.hostNetwork": "true",
      "status.phase": "Running",
      "status.podIP": "10.0.0.1",
      "status.podIPs": "10.0.0.1",
      "status.nominatedNodeName": "two",
      "status.hostIP": "a",
    };
    await trySelectors(api, PODS, [
      ...Object.entries(values).flatMap(([field, value]) => [`${field}=${value}`, `${field}!=${value}`, `${field}=`]),
      "spec.hostNetwork=false",
    ]);
  },

  async "graceful deletion"(api) {
    const cases = crossed({
      nodeName: [undefined, "one"],
      phase: ["Running", "Succeeded"],
      finalizers: [undefined, ["example.com/hold"]],
      first: [undefined, 0, 10, -1],
    });
    for (const [index, { nodeName, phase, finalizers, first }] of cases.entries()) {
      const path = await create(api, PODS, `web-${index}`, podWith({ nodeName }, { finalizers }));
      await api.patch(`${path}/status`, "merge", inStatus({ phase }));
      for (const gracePeriodSeconds of [first, undefined, 20, 5, -1, 0]) {
        await api.delete(
          path,
          { gracePeriodSeconds },
          { label: JSON.stringify({ nodeName, phase, finalizers, first, gracePeriodSeconds }) },
        );
      }
      await api.patch(path, "merge", { metadata: { finalizers: null } });
      await api.get(path);
    }
  },

  async binding(api) {
    const binding = (name, change = {}) => merged({ metadata: { name }, target: { name: "one" } }, change);
    const path = await create(api, PODS, "web", podWith());
    await api.patch(
      `${path}/status`,
      "merge",
      inStatus({
        nominatedNodeName: "two",
        conditions: [{ ...holds("PodScheduled", "False", "Unschedulable"), message: "Full" }],
      }),
    );
    for (const change of [
      { metadata: { name: "other" } },
      { metadata: { name: "" } },
      { metadata: { uid: "1" } },
      { metadata: { resourceVersion: "1" } },
      { target: { kind: "Pod" } },
      { target: { name: "" } },
      { target: { name: "A b" } },
    ]) {
      await api.post(`${path}/binding?dryRun=All`, binding("web", change));
    }
    await api.post(`${path}/binding`, binding("web", { metadata: { annotations: { a: "b" }, labels: { c: "d" } } }));
    await api.get(path);
    await api.post(`${path}/binding`, binding("web"), { message: /is already assigned to node "one"/ });
    await create(api, PODS, "gated", podWith({ schedulingGates: [{ name: "a" }] }));
    await api.delete(await create(api, PODS, "leaving", podWith({}, { finalizers: ["example.com/hold"] })));
    await create(api, PODS, "plain", podWith());
    for (const name of ["gated", "leaving", "absent", "plain"]) {
      await api.post(api.path(BINDINGS), binding(name));
      await api.get(api.path(PODS, name));
    }
  },

  async eviction(api) {
    const evict = (name, change = {}, query = "") =>
      api.post(
        api.path(PODS, `${name}/eviction${query}`),
        merged({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } }, change),
        { message: /^Cannot evict pod.*|$/ },
      );
    const path = await create(api, PODS, "web", podWith(bound));
    await api.patch(`${path}/status`, "merge", inStatus({ phase: "Running" }));
    await evict("absent");
    await evict("web", { deleteOptions: { preconditions: { uid: "1" } } });
    for (const change of [
      { metadata: { name: "other" } },
      { apiVersion: "policy/v1beta1" },
      ...[
        { preconditions: { uid: "1" } },
        { preconditions: { resourceVersion: "1" } },
        { dryRun: ["Some"] },
        { propagationPolicy: "Other" },
      ].map((deleteOptions) => ({ deleteOptions })),
    ]) {
      await evict("web", change, "?dryRun=All");
    }
    await evict("web", { deleteOptions: { dryRun: ["All"] } });
    await api.get(path);
    await evict("web", { deleteOptions: { gracePeriodSeconds: 7 } });
    await api.get(path);
    await showTable(api, path);

    const budgets = [
      { disruptionsAllowed: 1, currentHealthy: 2 },
      { disruptionsAllowed: 0, currentHealthy: 1 },
      { disruptionsAllowed: 0, currentHealthy: 0 },
    ];
    const pods = [
      { phase: "Pending" },
      { phase: "Failed" },
      { phase: "Running" },
      { phase: "Running", conditions: [holds("Ready")] },
    ];
    for (const [index, { policy, budget, pod }] of crossed({
      policy: [undefined, "AlwaysAllow"],
      budget: budgets,
      pod: pods,
    }).entries()) {
      const name = `web-${index}`;
      const budgetPath = await create(
        api.quiet,
        POD_DISRUPTION_BUDGETS,
        name,
        inSpec({ selector: { matchLabels: { name } }, minAvailable: 1, unhealthyPodEvictionPolicy: policy }),
      );
      await api.quiet.patch(
        `${budgetPath}/status`,
        "merge",
        inStatus({ observedGeneration: 1, desiredHealthy: 1, expectedPods: 2, ...budget }),
      );
      const podPath = await create(api.quiet, PODS, name, podWith(bound, { labels: { name } }));
      await api.quiet.patch(`${podPath}/status`, "merge", inStatus(pod));
      await evict(name);
      await api.get(podPath);
      await api.get(budgetPath);
    }
  },
};
