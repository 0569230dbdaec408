import type { Client } from "../../client/client.ts";
import type { Informers } from "../../client/informer.ts";
import type { QueueMeter } from "../../client/work-queue-metrics.ts";
import type { Clock } from "../../clock/clock.ts";
import type { ControllerArguments } from "../../config/controller-arguments.ts";
import type { Logger } from "../../log/logger.ts";
import type { Cidr } from "../../net/ip.ts";
import type { Credential } from "../../pki/credential.ts";
import type { Inventory } from "./inventory.ts";

export interface ControllerSettings extends ControllerArguments {
  /** The pod networks, one for each address family. With none, nodes get no address range. */
  clusterCidrs: readonly Cidr[];
  /** PEM: what pods verify the API server with. */
  rootCa: string;
  /** What signs requested certificates. Unset where the API server is another's. */
  authorities?: Record<"client" | "server", Credential>;
  /** Signs a service-account token with the key that the API server trusts. */
  signToken(claims: object): Promise<string>;
}

export interface ControllerContext {
  /** Acts as the controller's own service account. */
  client: Client;
  /** Acts as the controller manager, which may list anything: for when a cache must not be believed. */
  managerClient: Client;
  informers: Informers;
  inventory: Inventory;
  clock: Clock;
  log: Logger;
  settings: ControllerSettings;
  /** A work queue that is made from the context reports to this. */
  meter?: QueueMeter;
}

export type Controller = (context: ControllerContext, signal: AbortSignal) => Promise<void>;

/**
 * By upstream's names, with the accounts in kube-system that its roles are bound to; one without acts as the
 * controller manager. Wrap `run` in `onFirst` of lazy.ts where many clusters have no object of its kind.
 */
export type ControllerTable = Record<string, { account?: string; run: Controller }>;
