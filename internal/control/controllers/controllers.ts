import { authenticatedUser, serviceAccountUser, type User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import { Informers } from "../../client/informer.ts";
import type { Clock } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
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

/** Runs the controllers that are switched on until the signal aborts. Each starts once its own informers have synced. */
export async function runControllers(options: ControllersOptions, signal: AbortSignal): Promise<void> {
  const { clientFor, clock, log, settings } = options;
  const managerClient = clientFor(authenticatedUser("system:kube-controller-manager"));
  const reader = { client: managerClient, clock, log };
  const inventory = new Inventory(reader);
  let informers: Informers | undefined;
  const controllers = switchedOn(settings.switches).map(([name, { account, run }]) => (running: AbortSignal) => {
    informers ??= new Informers(reader, running);
    const client = account === undefined ? managerClient : clientFor(serviceAccountUser("kube-system", account));
    return run({ client, managerClient, informers, inventory, clock, log: log.named(name), settings }, running);
  });
  await runAll([...controllers, (running) => inventory.run(running)], signal);
}

function switchedOn(switches: ControllerSettings["switches"]): [string, ControllerTable[string]][] {
  for (const [name, isOn] of switches) {
    if (!isOn || name === "*" || Object.hasOwn(CONTROLLERS, name)) continue;
    throw new OperatorError(`--kube-controller-manager-arg controllers=${name} is not supported`, {
      fix: "leave it out: proa has no such controller",
    });
  }
  return Object.entries(CONTROLLERS).filter(([name]) => switches.get(name) ?? switches.get("*"));
}
