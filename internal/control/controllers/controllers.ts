import { authenticatedUser, serviceAccountUser, type User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import { Informers } from "../../client/informer.ts";
import type { Clock } from "../../clock/clock.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { runClusterRoleAggregation } from "./cluster-role-aggregation.ts";
import type { ControllerSettings, ControllerTable } from "./context.ts";
import { runEndpointSlices } from "./endpoint-slice/controller.ts";
import { runGarbageCollector } from "./garbage-collector/controller.ts";
import { Inventory } from "./inventory.ts";
import { runNamespaceDeletion } from "./namespace/controller.ts";
import { runNodeAddressRanges } from "./node/address-ranges.ts";
import { runNodeTaints } from "./node/taints.ts";
import { runRootCaPublisher } from "./root-ca-publisher.ts";
import { runDefaultServiceAccounts } from "./service-account.ts";
import { WORKLOAD_CONTROLLERS } from "./workloads.ts";

export interface ControllersOptions {
  clientFor: (user: User) => Client;
  clock: Clock;
  log: Logger;
  settings: ControllerSettings;
}

/** A first pod needs the first four. */
const CONTROLLERS: ControllerTable = {
  "serviceaccount-controller": { account: "service-account-controller", run: runDefaultServiceAccounts },
  "root-ca-certificate-publisher-controller": { account: "root-ca-cert-publisher", run: runRootCaPublisher },
  "node-ipam-controller": { account: "node-controller", run: runNodeAddressRanges },
  "node-lifecycle-controller": { account: "node-controller", run: runNodeTaints },
  ...WORKLOAD_CONTROLLERS,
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
