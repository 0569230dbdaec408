import { DAEMON_SETS, STATEFUL_SETS } from "../../api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../api/generated/batch-v1.ts";
import { PODS, REPLICATION_CONTROLLERS } from "../../api/generated/core-v1.ts";
import type { ControllerTable } from "./context.ts";
import { runDeployments } from "./deployment/controller.ts";
import { isTracked } from "./job/facts.ts";
import { onFirst, together } from "./lazy.ts";
import { runReplicaSets, runReplicationControllers } from "./replica-set/kinds.ts";

/** The controllers that make pods, and those that tidy up after them. */
export const WORKLOAD_CONTROLLERS: ControllerTable = {
  "deployment-controller": { account: "deployment-controller", run: runDeployments },
  "replicaset-controller": { account: "replicaset-controller", run: runReplicaSets },
  "replicationcontroller-controller": {
    account: "replication-controller",
    run: onFirst(REPLICATION_CONTROLLERS, async () => runReplicationControllers),
  },
  "statefulset-controller": {
    account: "statefulset-controller",
    run: onFirst(STATEFUL_SETS, async () => (await import("./stateful-set/controller.ts")).runStatefulSets),
  },
  "daemonset-controller": {
    account: "daemon-set-controller",
    run: onFirst(DAEMON_SETS, async () => (await import("./daemon-set/controller.ts")).runDaemonSets),
  },
  "job-controller": {
    account: "job-controller",
    run: together(
      onFirst(JOBS, async () => (await import("./job/controller.ts")).runJobs),
      // The last Job may have been deleted while no controller ran.
      onFirst(PODS, async () => (await import("./job/stray-pods.ts")).runStrayPods, isTracked),
    ),
  },
  "cronjob-controller": {
    account: "cronjob-controller",
    run: onFirst(CRON_JOBS, async () => (await import("./cron-job/controller.ts")).runCronJobs),
  },
  "ttl-after-finished-controller": {
    account: "ttl-after-finished-controller",
    run: onFirst(JOBS, async () => (await import("./job/expiry.ts")).runJobExpiry),
  },
};
