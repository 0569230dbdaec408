import { authenticatedUser, serviceAccountUser, type User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import { Informers } from "../../client/informer.ts";
import type { WorkQueueMetrics } from "../../client/work-queue-metrics.ts";
import type { Clock } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type Part, runAll } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { CLAIM_CONTROLLERS } from "./claims.ts";
import { CLUSTER_CONTROLLERS } from "./cluster.ts";
import type { ControllerSettings, ControllerTable } from "./context.ts";
import { Inventory } from "./inventory.ts";
import { WORKLOAD_CONTROLLERS } from "./workloads.ts";

export interface ControllersOptions {
  clientFor: (user: User) => Client;
  clock: Clock;
  log: Logger;
  settings: ControllerSettings;
  metrics?: WorkQueueMetrics;
  /** Holds back the listing of every kind, which a first pod does not need. */
  beforeInventory?: Part;
}

const CONTROLLERS: ControllerTable = { ...CLUSTER_CONTROLLERS, ...WORKLOAD_CONTROLLERS, ...CLAIM_CONTROLLERS };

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
    const meter = options.metrics?.meter(name.replace(/-controller$/, ""));
    return run({ client, managerClient, informers, inventory, clock, log: log.named(name), settings, meter }, running);
  });
  const takeStock: Part = async (running) => {
    await options.beforeInventory?.(running);
    await inventory.run(running);
  };
  await runAll([...controllers, takeStock], signal);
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
