import { PERSISTENT_VOLUME_CLAIMS } from "../../../api/generated/core-v1.ts";
import { toBigInt } from "../../../api/json.ts";
import { apiVersionOf, keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { referenceTo } from "../../../client/event-recorder.ts";
import { type Context, change, hasFinalizer, Obstacle, read, report, setFinalizers } from "../context.ts";
import { PROVISIONER } from "../names.ts";
import { sourceKindOf, volumeOf } from "../sources.ts";
import { placeOf } from "../volume.ts";
import { chooseClass, classNamed } from "./classes.ts";
import {
  CONTENT_FINALIZER,
  CONTENTS,
  type Content,
  contentNameOf,
  handleOf,
  isContentOf,
  restoreSizeOf,
  SNAPSHOTS,
  type Snapshot,
  type SnapshotClass,
  snapshotKeyOf,
} from "./kinds.ts";

/** Marks a snapshot as ours, and keeps it until its content has been seen to. */
const SNAPSHOT_FINALIZER = "proa.io/local-path-snapshot";
/** Keeps a claim while a snapshot of it is being taken. */
const SOURCE_FINALIZER = "proa.io/local-path-source";
// The standard controller adds its own to every snapshot, and may since have been uninstalled.
const WITHOUT_FINALIZERS = {
  [SNAPSHOT_FINALIZER]: false,
  "snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection": false,
  "snapshot.storage.kubernetes.io/volumesnapshot-bound-protection": false,
};
const OWN_FAILURE = "local-path: ";

/** Gives a VolumeSnapshot its content, shows that content's state, and deletes the two together. */
export async function reconcileSnapshot(context: Context, snapshot: Snapshot, classes: SnapshotClass[]): Promise<void> {
  const content = await read(context, CONTENTS, { name: contentNameOf(snapshot) });
  if (content !== undefined && content.spec.driver !== PROVISIONER) return;
  if (isTerminating(snapshot)) return await remove(context, snapshot, content);
  await (content ? follow(context, snapshot, content) : begin(context, snapshot, classes)).catch(
    async (error: unknown) => {
      if (error instanceof Obstacle) await showFailure(context, snapshot, error);
      report(context, SNAPSHOTS, snapshot, "SnapshotFailed")(error);
    },
  );
}

async function begin(context: Context, given: Snapshot, classes: SnapshotClass[]): Promise<void> {
  const { source, volumeSnapshotClassName: className } = given.spec;
  const name = source.persistentVolumeClaimName;
  // One that has had its content is never taken again: it would show a later moment.
  if (name === undefined || given.status?.boundVolumeSnapshotContentName) {
    if (hasFinalizer(given, SNAPSHOT_FINALIZER)) throw new Obstacle("its VolumeSnapshotContent is missing");
    return;
  }
  const claim = await read(context, PERSISTENT_VOLUME_CLAIMS, { namespace: given.metadata.namespace, name });
  const volume = claim && (await volumeOf(context, claim));
  const place = volume && placeOf(volume);
  if (claim === undefined || place === undefined) {
    if (classNamed(classes, className)?.driver !== PROVISIONER) return;
    throw new Obstacle(`the claim ${name} is ${volume ? "not on local-path" : claim ? "not bound" : "missing"}`);
  }
  if (isTerminating(claim) && !hasFinalizer(claim, SOURCE_FINALIZER))
    throw new Obstacle(`the claim ${name} is being deleted`);
  const { metadata, deletionPolicy } = chooseClass(classes, className);

  const snapshot = await change(context, SNAPSHOTS, given, {
    metadata: { finalizers: [...new Set(given.metadata.finalizers).add(SNAPSHOT_FINALIZER)] },
    spec: { volumeSnapshotClassName: metadata.name },
  });
  await guardSource(context, snapshot);
  const content = {
    apiVersion: apiVersionOf(CONTENTS),
    kind: CONTENTS.kind,
    metadata: { name: contentNameOf(snapshot), finalizers: [CONTENT_FINALIZER] },
    spec: {
      driver: PROVISIONER,
      deletionPolicy,
      source: { volumeHandle: handleOf(place) },
      sourceVolumeMode: "Filesystem",
      volumeSnapshotClassName: metadata.name,
      volumeSnapshotRef: referenceTo(SNAPSHOTS, snapshot),
    },
  };
  await context.client.create(CONTENTS, content, { signal: context.signal });
}

async function follow(context: Context, given: Snapshot, content: Content): Promise<void> {
  if (!isContentOf(content, given)) {
    const { volumeSnapshotRef, source } = content.spec;
    const isReserved = snapshotKeyOf(content) === keyText(given.metadata) && !volumeSnapshotRef.uid;
    if (!isReserved || !source.snapshotHandle) throw new Obstacle("its VolumeSnapshotContent belongs to another");
    await change(context, CONTENTS, content, { spec: { volumeSnapshotRef: { uid: given.metadata.uid } } });
  }
  let snapshot = await setFinalizers(context, SNAPSHOTS, given, { [SNAPSHOT_FINALIZER]: true });
  const { creationTime, readyToUse = false, error = null } = content.status ?? {};
  const shown = snapshot.status ?? {};
  const isShown = shown.readyToUse === readyToUse && shown.error?.message === error?.message;
  if (!isShown || shown.boundVolumeSnapshotContentName !== content.metadata.name) {
    const status = {
      boundVolumeSnapshotContentName: content.metadata.name,
      creationTime: creationTime && formatTime(Number(toBigInt(creationTime) / 1_000_000n)),
      restoreSize: restoreSizeOf(content),
      readyToUse,
      error,
    };
    snapshot = await change(context, SNAPSHOTS, snapshot, { status });
  }
  await guardSource(context, snapshot);
}

async function remove(context: Context, snapshot: Snapshot, named: Content | undefined): Promise<void> {
  const { client, claims, events, signal } = context;
  const content = named && isContentOf(named, snapshot) ? named : undefined;
  if (content === undefined && !hasFinalizer(snapshot, SNAPSHOT_FINALIZER)) return;
  const { namespace, name } = snapshot.metadata;
  const restoring = claims.list(namespace).find((claim) => {
    const isPending = !claim.spec.volumeName && !isTerminating(claim);
    return isPending && sourceKindOf(claim) === "snapshot" && claim.spec.dataSource?.name === name;
  });
  if (content?.status?.readyToUse && restoring) {
    const message = `the claim ${restoring.metadata.name} has yet to be restored from it`;
    return events.record(referenceTo(SNAPSHOTS, snapshot), {
      type: "Warning",
      reason: "SnapshotDeletePending",
      message,
    });
  }
  await guardSource(context, snapshot);
  if (content?.spec.deletionPolicy !== "Delete") await setFinalizers(context, SNAPSHOTS, snapshot, WITHOUT_FINALIZERS);
  else if (!isTerminating(content)) {
    const { uid, resourceVersion } = content.metadata;
    await ignoring(
      "NotFound",
      client.delete(CONTENTS, content.metadata, { preconditions: { uid, resourceVersion }, signal }),
    );
  }
}

/** Keeps the snapshot's claim while this or any other snapshot of it is still to be taken. */
async function guardSource(context: Context, snapshot: Snapshot): Promise<void> {
  const { namespace } = snapshot.metadata;
  const name = snapshot.spec.source.persistentVolumeClaimName;
  const claim = name ? await read(context, PERSISTENT_VOLUME_CLAIMS, { namespace, name }) : undefined;
  const needsIt = (it: Snapshot): boolean => {
    const isOpen = hasFinalizer(it, SNAPSHOT_FINALIZER) && !isTerminating(it) && !it.status?.creationTime;
    return isOpen && it.spec.source.persistentVolumeClaimName === name;
  };
  if (claim === undefined) return;
  if (needsIt(snapshot)) {
    if (!isTerminating(claim))
      await setFinalizers(context, PERSISTENT_VOLUME_CLAIMS, claim, { [SOURCE_FINALIZER]: true });
  } else if (hasFinalizer(claim, SOURCE_FINALIZER)) {
    const { items } = await context.client.list(SNAPSHOTS, { namespace, signal: context.signal });
    await setFinalizers(context, PERSISTENT_VOLUME_CLAIMS, claim, { [SOURCE_FINALIZER]: items.some(needsIt) });
  }
}

/** Leaves another controller's message in place, or the two would overwrite each other for ever. */
async function showFailure(context: Context, snapshot: Snapshot, { message: why }: Obstacle): Promise<void> {
  const error = { message: OWN_FAILURE + why, time: formatTime(context.clock.nowMs()) };
  const shown = snapshot.status?.error?.message ?? OWN_FAILURE;
  if (shown === error.message || !shown.startsWith(OWN_FAILURE)) return;
  await change(context, SNAPSHOTS, snapshot, { status: { readyToUse: false, error } });
}
