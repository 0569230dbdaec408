import { posix } from "node:path";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, type PersistentVolume } from "../../api/generated/core-v1.ts";
import { isTerminating } from "../../api/owners.ts";
import { ignoring } from "../../api/status.ts";
import { type Context, hasFinalizer, newQueue, read, report, setFinalizers } from "./context.ts";
import { RECLAIM_FINALIZER } from "./names.ts";
import { placeOf } from "./volume.ts";

type Plan = "nothing" | "hold" | "let go" | "delete";

/** Deletes the data of a released volume whose policy is Delete, and then the volume. */
export function runReclaimer(context: Context): Promise<void> {
  const queue = newQueue(context);
  context.volumes.subscribe(({ current }) => {
    if (current && planReclaim(current) !== "nothing") queue.add(current.metadata.name);
  });
  return queue.run(async (name) => {
    // Never the cache's copy: the policy may just have become Retain.
    const volume = await read(context, PERSISTENT_VOLUMES, { name });
    if (volume === undefined) return;
    const plan = planReclaim(volume);
    if (plan === "delete") {
      await deleteVolume(context, volume).catch(report(context, PERSISTENT_VOLUMES, volume, "VolumeFailedDelete"));
    } else if (plan !== "nothing") {
      await setFinalizers(context, PERSISTENT_VOLUMES, volume, { [RECLAIM_FINALIZER]: plan === "hold" });
    }
  }, context.signal);
}

function planReclaim(volume: PersistentVolume): Plan {
  if (placeOf(volume) === undefined) return "nothing";
  const { spec, status } = volume;
  const isHeld = hasFinalizer(volume, RECLAIM_FINALIZER);
  const hasBeenClaimed = Boolean(spec.claimRef?.uid);
  // One that was freed for another claim keeps its data, whatever becomes of the object.
  const keepsData = spec.persistentVolumeReclaimPolicy !== "Delete" || (isTerminating(volume) && !hasBeenClaimed);
  if (keepsData) return isHeld ? "let go" : "nothing";
  if (hasBeenClaimed && status.phase === "Released") return "delete";
  return isHeld || isTerminating(volume) ? "nothing" : "hold";
}

async function deleteVolume(context: Context, volume: PersistentVolume): Promise<void> {
  const { client, nodes, signal } = context;
  const place = placeOf(volume);
  if (place === undefined) return;
  const { namespace, name = "", uid } = volume.spec.claimRef ?? {};
  // The phase lags behind a change of claimRef. A claim that got another volume has no use for this one.
  const claim = await read(context, PERSISTENT_VOLUME_CLAIMS, { namespace, name });
  if (claim && claim.metadata.uid === uid && (claim.spec.volumeName || place.name) === place.name) {
    throw new Error(`the data is kept, since the claim ${name} exists`);
  }
  const { items } = await client.list(PERSISTENT_VOLUMES, { signal });
  const other = items.find((it) => it.metadata.name !== place.name && leadsInto(it, place.path));
  if (other !== undefined) throw new Error(`the data is kept, since the volume ${other.metadata.name} uses it too`);
  await nodes.remove(place.nodeName, { name: place.name, path: place.path }, signal);

  const preconditions = { uid: volume.metadata.uid };
  if (!isTerminating(volume)) {
    await ignoring("NotFound", client.delete(PERSISTENT_VOLUMES, volume.metadata, { preconditions, signal }));
  }
  const lingering = await read(context, PERSISTENT_VOLUMES, volume.metadata);
  if (lingering?.metadata.uid !== preconditions.uid) return;
  await setFinalizers(context, PERSISTENT_VOLUMES, lingering, { [RECLAIM_FINALIZER]: false });
}

function leadsInto({ spec }: PersistentVolume, directory: string): boolean {
  return `${posix.resolve("/", spec.local?.path ?? spec.hostPath?.path ?? "")}/`.startsWith(`${directory}/`);
}
