import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolumeClaim,
  type PersistentVolumeClaimStatus,
} from "../../../api/generated/core-v1.ts";
import { unitsOf } from "../../../api/quantity.ts";
import { formatTime } from "../../../api/time.ts";
import type { InformerDeps } from "../../../client/informer.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { isGrpcError } from "../../../grpc/error.ts";
import type { Binding } from "./claims.ts";
import type { Storage } from "./types.ts";

const RESIZE_CONDITIONS = ["Resizing", "FileSystemResizePending", "ControllerResizeError", "NodeResizeError"];

/** Whether the volume has been made larger, and its controller has left the rest to the node. */
export function awaitsNode({ claim: { status }, persistentVolume }: Binding): boolean {
  const step = status.allocatedResourceStatuses?.storage;
  if (step !== undefined) return step === "NodeResizePending" || step === "NodeResizeInProgress";
  // An older resizer names no steps.
  const isPending = status.conditions?.some(({ type }) => type === "FileSystemResizePending") ?? false;
  return isPending && unitsOf(status.capacity?.storage) < unitsOf(persistentVolume.spec.capacity?.storage);
}

/** Grows the file system, and says in the claim's status how that went. */
export async function expand(
  { client, clock }: InformerDeps,
  { claim, persistentVolume }: Binding,
  storage: Storage,
  signal: AbortSignal,
): Promise<void> {
  const size = persistentVolume.spec.capacity?.storage;
  let current: PersistentVolumeClaim = claim;
  const write = async (step: string | null, rest: Record<string, unknown>): Promise<void> => {
    const hasSteps = current.status.allocatedResourceStatuses?.storage !== undefined;
    const body = {
      metadata: { resourceVersion: current.metadata.resourceVersion },
      status: { ...rest, ...(hasSteps && { allocatedResourceStatuses: { storage: step } }) },
    };
    const options = { subresource: "status", signal };
    current = await client.patch(PERSISTENT_VOLUME_CLAIMS, claim.metadata, { type: "merge", body }, options);
  };
  const without = (types: string[]): NonNullable<PersistentVolumeClaimStatus["conditions"]> =>
    (current.status.conditions ?? []).filter(({ type }) => !types.includes(type));

  await write("NodeResizeInProgress", {});
  try {
    await storage.grow?.(unitsOf(size), signal);
  } catch (error) {
    signal.throwIfAborted();
    const isInfeasible = isGrpcError(error, "InvalidArgument", "OutOfRange", "NotFound");
    const failure = {
      type: "NodeResizeError",
      status: "True",
      lastTransitionTime: formatTime(clock.nowMs()),
      message: `failed to expand pvc with ${messageOf(error)}`,
    };
    const conditions = [...without([failure.type]), failure];
    await write(isInfeasible ? "NodeResizeInfeasible" : "NodeResizeInProgress", { conditions });
    throw error;
  }
  await write(null, { capacity: { storage: size }, conditions: without(RESIZE_CONDITIONS) });
}
