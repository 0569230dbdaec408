import type { Client } from "../../client/client.ts";
import type { Informers } from "../../client/informer.ts";
import type { Clock } from "../../clock/clock.ts";
import type { Logger } from "../../log/logger.ts";
import type { Cidr } from "../../net/ip.ts";
import type { Inventory } from "./inventory.ts";

export interface ControllerSettings {
  /** The pod networks, one for each address family. With none, nodes get no address range. */
  clusterCidrs: readonly Cidr[];
  /** PEM: what pods verify the API server with. */
  rootCa: string;
}

export interface ControllerContext {
  /** Acts as the controller's own service account. */
  client: Client;
  informers: Informers;
  inventory: Inventory;
  clock: Clock;
  log: Logger;
  settings: ControllerSettings;
}

export type Controller = (context: ControllerContext, signal: AbortSignal) => Promise<void>;

/** By upstream's names, with the accounts in kube-system that its roles are bound to. */
export type ControllerTable = Record<string, { account: string; run: Controller }>;

export async function allSynced(
  informers: readonly { synced(signal: AbortSignal): Promise<void> }[],
  signal: AbortSignal,
): Promise<void> {
  await Promise.all(informers.map((informer) => informer.synced(signal)));
}
