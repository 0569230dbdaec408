import type { Pod, Service } from "../../../api/generated/core-v1.ts";
import type { DeviceAssignments } from "../../devices/assignments.ts";
import type { ResourceClaims } from "../../devices/claims.ts";
import type { UserNamespaces } from "../../host/user-namespaces.ts";
import type { PodObjects } from "../../volumes/projection.ts";
import type { NodeStorage } from "../../volumes/storage/node-storage.ts";
import type { KubeletDeps } from "../deps.ts";
import type { NodeKeeper } from "../node/keeper.ts";
import type { Ledger } from "./ledger.ts";
import type { ObjectWatches } from "./objects.ts";
import type { Member } from "./state.ts";

/** What the node gives each of its pods' workers. */
export interface WorkerDeps extends KubeletDeps {
  watches: ObjectWatches;
  node: Pick<NodeKeeper, "isNetworkReady" | "featuresOf" | "inspected" | "podRanges">;
  ledger: Ledger;
  devices: DeviceAssignments;
  claims: ResourceClaims;
  storage: NodeStorage;
  userNamespaces: UserNamespaces;
  services(pod: Pod, signal: AbortSignal): Promise<Service[]>;
  onImageUsed(imageId: string): void;
  /** Whether the pod is to stop with its host, and start again with it. */
  isHalted(pod: Pod): boolean;
  /** Asks for the worker's next step. */
  wake(uid: string): void;
  /** Ends with the kubelet. */
  signal: AbortSignal;
}

/** What a worker gives the parts that act for its pod. */
export interface PodContext extends WorkerDeps {
  objects: PodObjects;
  /** Records an Event about the pod, or about one of its containers. */
  report(type: "Normal" | "Warning", reason: string, message: string, member?: Member): void;
}
