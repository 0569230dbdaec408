import type { ControllerTable } from "./context.ts";
import { runDeployments } from "./deployment/controller.ts";
import { runReplicaSets, runReplicationControllers } from "./replica-set/kinds.ts";

/** The controllers that make pods, and those that tidy up after them. */
export const WORKLOAD_CONTROLLERS: ControllerTable = {
  "deployment-controller": { account: "deployment-controller", run: runDeployments },
  "replicaset-controller": { account: "replicaset-controller", run: runReplicaSets },
  "replicationcontroller-controller": { account: "replication-controller", run: runReplicationControllers },
};
