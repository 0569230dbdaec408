import { DAEMON_SETS, DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../../internal/api/generated/batch-v1.ts";
import { REPLICATION_CONTROLLERS } from "../../../internal/api/generated/core-v1.ts";
import { claimSpec, container, jobTemplate, labels, selector, TIME, template } from "../seeds/parts/common.ts";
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
  tryCreates,
  tryPatches,
  trySelectors,
} from "../support/variants.ts";

const workload = inSpec({ selector, template });
const WORKLOADS = new Map([
  ...[DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS, DAEMON_SETS].map((it) => [it, workload]),
  [REPLICATION_CONTROLLERS, inSpec({ template })],
]);
const inPodSpec = (spec) => inSpec({ template: { spec } });
const job = inSpec({ template: jobTemplate });
const cronJob = inSpec({ schedule: "@daily", jobTemplate: job });
const SHARES = [undefined, 0, 1, "0%", "100%", "101%", "1", "-1%"];
const TEMPLATE_CHANGES = [
  ...[
    { restartPolicy: "Never" },
    { restartPolicy: "Always" },
    { activeDeadlineSeconds: 5 },
    { hostname: "A", subdomain: "B" },
    { nodeSelector: { "beta.kubernetes.io/os": "linux" } },
    { containers: [{ ...container, image: "" }] },
    { ephemeralContainers: [{ name: "a", image: "a" }] },
  ].map(inPodSpec),
  ...[
    { labels: { app: "other" } },
    { labels: { tier: "db" } },
    { labels: { "a b": "c" } },
    { annotations: { "a b": "c" } },
    { annotations: { a: "b" } },
  ].map((metadata) => inSpec({ template: { metadata } })),
];
const NAMES = ["a.b", ...[52, 53, 62, 63, 64].map((length) => "a".repeat(length))].map((name) => ({
  metadata: { name },
}));
const holding = (...types) => types.map((type) => ({ type, status: "True" }));
const LATER = "2020-01-02T04:00:00Z";

export const scripts = {
  async "templates, warnings and generations"(api) {
    for (const [resource, object] of [...WORKLOADS, [JOBS, job]]) {
      await tryCreates(api, resource, object, [...TEMPLATE_CHANGES, ...NAMES]);
      const path = await create(api, resource, "web", merged(object, inPodSpec({ imagePullSecrets: [{ name: "" }] })));
      await tryPatches(api, path, [
        ...TEMPLATE_CHANGES,
        annotated({ a: "b" }),
        inSpec({ minReadySeconds: 1 }),
        replacing("/spec/template/spec/imagePullSecrets", null),
      ]);
      await api.delete(path);
    }
  },

  async scale(api) {
    for (const [resource, object] of WORKLOADS) {
      const path = await create(api, resource, "web", object);
      const scale = `${path}/scale`;
      const { json } = await api.get(scale);
      if (resource === DAEMON_SETS) continue;
      await api.patch(`${path}/status`, "merge", inStatus({ replicas: 2 }));
      await showTable(api, scale);
      await api.put(scale, json);
      for (const change of [
        inSpec({ replicas: -1 }),
        { metadata: { uid: "1" } },
        { metadata: { name: "other" } },
        { metadata: { labels: { "a b": "c" } } },
        { kind: "Pod" },
        annotated({ a: "b" }),
        inStatus({ replicas: 9 }),
        inSpec({ replicas: 0 }),
      ]) {
        await api.put(scale, merged({ metadata: { name: "web" }, spec: { replicas: 3 } }, change));
      }
      await api.patch(scale, "merge", inSpec({ replicas: 4 }));
      await tryPatches(api, scale, [inSpec({ replicas: null }), replacing("/spec/replicas", 5)]);
      for (const force of [false, true]) {
        await api.patch(`${scale}?fieldManager=scaler&force=${force}`, "apply", {
          apiVersion: "autoscaling/v1",
          kind: "Scale",
          metadata: { name: "web" },
          spec: { replicas: 6 },
        });
      }
      await api.get(path);
      await api.put(api.path(resource, "absent/scale"), { metadata: { name: "absent" } });
    }
  },

  async "rolling updates"(api) {
    const strategies = crossed({ maxUnavailable: SHARES, maxSurge: SHARES }).map((rollingUpdate) => ({
      rollingUpdate,
    }));
    await tryCreates(
      api,
      DEPLOYMENTS,
      workload,
      strategies.map((strategy) => inSpec({ strategy })),
    );
    await tryCreates(
      api,
      DAEMON_SETS,
      workload,
      strategies.map((updateStrategy) => inSpec({ updateStrategy })),
    );
    await tryPatches(api, await create(api, DEPLOYMENTS, "web", workload), [
      inSpec({ strategy: { type: "Recreate" } }),
      inSpec({ strategy: { type: "Recreate", $retainKeys: ["type"] } }),
    ]);
  },

  async "annotations that stand for old fields"(api) {
    for (const [resource, key] of [
      [DEPLOYMENTS, "deprecated.deployment.rollback.to"],
      [DAEMON_SETS, "deprecated.daemonset.template.generation"],
    ]) {
      const changes = ["5", "0", "-1", "+05", "", "a"].map((value) => annotated({ [key]: value }));
      await tryCreates(api, resource, workload, changes);
      const path = await create(api, resource, "web", merged(workload, changes[0]));
      for (const at of [path, `${path}/status`]) await tryPatches(api, at, [...changes, annotated(null)]);
    }
  },

  async "a StatefulSet's claims and fixed fields"(api) {
    const claim = { metadata: { name: "data" }, spec: claimSpec };
    const mounting = inPodSpec({ containers: [{ ...container, volumeMounts: [{ name: "data", mountPath: "/a" }] }] });
    await tryCreates(
      api,
      STATEFUL_SETS,
      merged(workload, mounting),
      [
        [],
        [claim],
        [claim, claim],
        [{ ...claim, metadata: { name: "A b" } }],
        [{ ...claim, kind: "Other", apiVersion: "v2" }],
      ].map((volumeClaimTemplates) => inSpec({ volumeClaimTemplates })),
    );
    const path = await create(
      api,
      STATEFUL_SETS,
      "web",
      merged(workload, mounting, inSpec({ volumeClaimTemplates: [claim] })),
    );
    const sizes = ["1073741824", "2Gi"].map((storage) =>
      replacing("/spec/volumeClaimTemplates/0/spec/resources/requests", { storage }),
    );
    await tryPatches(api, path, sizes, { message: /updates to statefulset spec for fields other than.*/ });
    await tryPatches(
      api,
      await create(api, DEPLOYMENTS, "web", workload),
      [inSpec({ selector: { matchExpressions: null } })],
      { message: /field is immutable/ },
    );
  },

  async "field selectors"(api) {
    for (const [resource, object] of [...WORKLOADS, [JOBS, job], [CRON_JOBS, cronJob]]) {
      await api.patch(
        `${await create(api, resource, "web", object)}/status`,
        "merge",
        inStatus({ replicas: 1, succeeded: 1 }),
      );
      await trySelectors(api, resource, [
        "status.replicas=1",
        "status.replicas=0",
        "status.successful=1",
        "status.successful=0",
        "metadata.name=web",
      ]);
    }
  },

  async "a Job's selector"(api) {
    const ownLabels = [
      undefined,
      labels,
      { "job-name": "tried" },
      { "job-name": "other" },
      { "batch.kubernetes.io/controller-uid": "1" },
    ];
    const cases = crossed({
      manualSelector: [undefined, true],
      selector: [undefined, {}, { matchLabels: labels }, { matchLabels: { "job-name": "tried" } }],
      template: ownLabels.map((it) => ({ metadata: { labels: it } })),
    });
    await tryCreates(api, JOBS, job, cases.map(inSpec));
  },

  async "a Job's indexes and policies"(api) {
    const sizes = crossed({
      completionMode: [undefined, "Indexed"],
      completions: [undefined, 5, 100_001],
      parallelism: [undefined, 10_001, 100_001],
      backoffLimitPerIndex: [undefined, 1],
      maxFailedIndexes: [undefined, 6, 10_001],
    });
    await tryCreates(api, JOBS, job, sizes.map(inSpec));
    const rules = crossed({
      succeededIndexes: [undefined, "", "0,2-3", "1,0", "1-1", "2-1", "5", "0-1,1", "+1", "01", "1,", "-1", "0-1-2"],
      succeededCount: [undefined, 0, 3, 6],
    });
    await tryCreates(api, JOBS, merged(job, inSpec({ completionMode: "Indexed", completions: 5 })), [
      ...rules.map((rule) => inSpec({ successPolicy: { rules: [rule] } })),
      inSpec({ successPolicy: { rules: Array(21).fill({ succeededCount: 1 }) } }),
      ...NAMES,
    ]);
    const exits = crossed({
      operator: ["In", "NotIn"],
      values: [[0], [2, 1], [1, 1], Array.from({ length: 256 }, (_, index) => index + 1)],
    }).map((onExitCodes) => [{ action: "Count", onExitCodes }]);
    const onPodConditions = [{ type: "a" }];
    await tryCreates(
      api,
      JOBS,
      job,
      [
        ...exits,
        Array(21).fill({ action: "Count", onPodConditions }),
        [{ action: "Count", onPodConditions: Array(21).fill({ type: "a" }) }],
      ].map((it) => inSpec({ podFailurePolicy: { rules: it } })),
    );
  },

  async "what an update of a Job may change"(api) {
    const changes = [
      ...crossed({ completions: [undefined, null, 3], parallelism: [undefined, 3] }).map(inSpec),
      ...[
        { nodeSelector: { a: "b" } },
        { tolerations: [{ operator: "Exists" }] },
        { schedulingGates: [{ name: "a" }] },
        { affinity: { nodeAffinity: {} } },
        { affinity: {} },
        { affinity: { podAffinity: {} } },
        { priorityClassName: "a" },
      ].map(inPodSpec),
      inSpec({ template: { metadata: { labels, annotations: { a: "b" } } } }),
      inSpec({ suspend: false, template: { spec: { nodeSelector: { a: "b" } } } }),
    ];
    for (const [index, { startTime, ...spec }] of crossed({
      suspend: [false, true],
      completionMode: ["NonIndexed", "Indexed"],
      startTime: [undefined, TIME],
    }).entries()) {
      const path = await create(api, JOBS, `web-${index}`, merged(job, inSpec({ ...spec, completions: 2 })));
      await api.patch(`${path}/status`, "merge", inStatus({ startTime }));
      await tryPatches(api, path, changes);
    }
  },

  async "a Job's status follows its life cycle"(api) {
    const conditions = [
      [],
      ["Complete"],
      ["Failed"],
      ["SuccessCriteriaMet"],
      ["FailureTarget"],
      ["SuccessCriteriaMet", "Complete"],
      ["FailureTarget", "Failed"],
      ["FailureTarget", "Complete"],
      ["SuccessCriteriaMet", "FailureTarget"],
      ["Suspended"],
    ].map((types) => holding(...types));
    const statuses = [
      ...crossed({ conditions, startTime: [undefined, TIME], completionTime: [undefined, LATER] }),
      { startTime: LATER },
      { startTime: LATER, conditions: [{ type: "Suspended", status: "False" }] },
      { conditions: conditions[5], startTime: LATER, completionTime: TIME },
    ];
    const starts = [
      {},
      { startTime: TIME, conditions: conditions[9] },
      { startTime: TIME, conditions: conditions[3] },
      { startTime: TIME, conditions: conditions[6] },
      { startTime: TIME, completionTime: LATER, conditions: conditions[5] },
    ];
    const specs = [
      { parallelism: 2 },
      { suspend: true, completions: 0 },
      { completionMode: "Indexed", completions: 2, successPolicy: { rules: [{ succeededCount: 1 }] } },
    ];
    for (const [index, { spec, start }] of crossed({ spec: specs, start: starts }).entries()) {
      const path = await create(
        api,
        JOBS,
        `web-${index}`,
        merged(job, inSpec(spec), { metadata: { finalizers: ["example.com/hold"] } }),
      );
      await showStatuses(api, path, [start]);
      await tryPatches(
        api,
        `${path}/status`,
        statuses.map((status) => replacing("/status", status)),
      );
      await api.delete(path);
      await showTable(api, path);
    }
    const path = await create(
      api,
      JOBS,
      "indexed",
      merged(job, inSpec({ completionMode: "Indexed", completions: 5, backoffLimitPerIndex: 1 })),
    );
    const indexes = [undefined, "", "0-2", "2,4", "3", "5"];
    await tryPatches(
      api,
      `${path}/status`,
      [
        ...crossed({ completedIndexes: indexes, failedIndexes: indexes }),
        { completedIndexes: "1,0" },
        { failedIndexes: "1,0" },
      ].map(inStatus),
    );
  },

  async "a CronJob's schedule"(api) {
    const schedules = [
      "@every 1h",
      "@every 1d",
      "@midnight",
      "@reboot",
      "5/15 * * * *",
      "? * ? * ?",
      "* * * * 7",
      "* * L * *",
      "* * * *",
      "* * * * * *",
      "*/0 * * * *",
      "5-1 * * * *",
      "1,,2 * * * *",
      " * *  * * * ",
      "* * 31 2 *",
      "* * * JAN-mar SUN",
      "*-5 * * * *",
      "+1 * * * *",
      "TZ=UTC * * * * *",
      "CRON_TZ=Nowhere * * * * *",
    ];
    const zones = [
      "UTC",
      "utc",
      "Local",
      "Europe/Paris",
      "europe/paris",
      "Europe/Nowhere",
      "Etc/GMT+5",
      "EST",
      "PST",
      "US/Pacific",
      "Asia/Kolkata",
      "+01:00",
      "../UTC",
      "Europe",
    ];
    const changes = [
      ...schedules.map((schedule) => ({ schedule })),
      ...zones.map((timeZone) => ({ timeZone })),
      { schedule: "TZ=UTC * * * * *", timeZone: "UTC" },
      ...TEMPLATE_CHANGES.map((it) => ({ jobTemplate: it })),
    ].map(inSpec);
    await tryCreates(api, CRON_JOBS, cronJob, [...changes, ...NAMES]);
    await tryPatches(api, await create(api, CRON_JOBS, "web", cronJob), changes);
  },
};
