import { REPLICA_SETS } from "../../../api/generated/apps-v1.ts";
import { REPLICATION_CONTROLLERS } from "../../../api/generated/core-v1.ts";
import type { Controller } from "../context.ts";
import { runReplicator } from "./controller.ts";

export const runReplicaSets: Controller = (context, signal) =>
  runReplicator(
    context,
    { owner: REPLICA_SETS, component: "replicaset-controller", selectorOf: ({ spec }) => spec.selector ?? {} },
    signal,
  );

export const runReplicationControllers: Controller = (context, signal) =>
  runReplicator(
    context,
    {
      owner: REPLICATION_CONTROLLERS,
      component: "replication-controller",
      selectorOf: ({ spec }) => ({ matchLabels: spec.selector }),
    },
    signal,
  );
