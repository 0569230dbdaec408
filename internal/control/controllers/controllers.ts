import { authenticatedUser, serviceAccountUser, type User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import { Informers } from "../../client/informer.ts";
import type { Clock } from "../../clock/clock.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { runClusterRoleAggregation } from "./cluster-role-aggregation.ts";
import type { Controller, ControllerSettings } from "./context.ts";
import { runDeployments } from "./deployment/controller.ts";
import { runEndpointSlices } from "./endpoint-slice/controller.ts";
import { runGarbageCollector } from "./garbage-collector/controller.ts";
import { Inventory } from "./inventory.ts";
import { runNamespaceDeletion } from "./namespace/controller.ts";
import { runNodeAddressRanges } from "./node/address-ranges.ts";
import { runNodeTaints } from "./node/taints.ts";
import { runReplicaSets, runReplicationControllers } from "./replica-set/kinds.ts";
import { runRootCaPublisher } from "./root-ca-publisher.ts";
import { runDefaultServiceAccounts } from "./service-account.ts";

export interface ControllersOptions {
  clientFor: (user: User) => Client;
  clock: Clock;
  log: Logger;
  settings: ControllerSettings;
}

/** Upstream's names, and the accounts in kube-system that its roles are bound to. A first pod needs the first four. */
const CONTROLLERS: Record<string, { account: string; run: Controller }> = {
  "serviceaccount-controller": { account: "service-account-controller", run: runDefaultServiceAccounts },
  "root-ca-certificate-publisher-controller": { account: "root-ca-cert-publisher", run: runRootCaPublisher },
  "node-ipam-controller": { account: "node-controller", run: runNodeAddressRanges },
  "node-lifecycle-controller": { account: "node-controller", run: runNodeTaints },
  "deployment-controller": { account: "deployment-controller", run: runDeployments },
  "replicaset-controller": { account: "replicaset-controller", run: runReplicaSets },
  "replicationcontroller-controller": { account: "replication-controller", run: runReplicationControllers },
  "endpointslice-controller": { account: "endpointslice-controller", run: runEndpointSlices },
  "clusterrole-aggregation-controller": {
    account: "clusterrole-aggregation-controller",
    run: runClusterRoleAggregation,
  },
  "namespace-controller": { account: "namespace-controller", run: runNamespaceDeletion },
  "garbage-collector-controller": { account: "generic-garbage-collector", run: runGarbageCollector },
};

/** Runs every controller until the signal aborts. Each starts as soon as its own informers have synced. */
export function runControllers(options: ControllersOptions, signal: AbortSignal): Promise<void> {
  const { clientFor, clock, log, settings } = options;
  const reader = { client: clientFor(authenticatedUser("system:kube-controller-manager")), clock, log };
  const inventory = new Inventory(reader);
  let informers: Informers | undefined;
  const controllers = Object.entries(CONTROLLERS).map(([name, { account, run }]) => (running: AbortSignal) => {
    informers ??= new Informers(reader, running);
    const client = clientFor(serviceAccountUser("kube-system", account));
    return run({ client, informers, inventory, clock, log: log.named(name), settings }, running);
  });
  return runAll([...controllers, (running) => inventory.run(running)], signal);
}
