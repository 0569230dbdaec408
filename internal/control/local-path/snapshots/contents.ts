import { PERSISTENT_VOLUMES } from "../../../api/generated/core-v1.ts";
import { fromBigInt } from "../../../api/json.ts";
import type { LocalDirectory } from "../../../api/local-path.ts";
import { parseKey } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { unitsOf } from "../../../api/quantity.ts";
import { formatTime } from "../../../api/time.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { type Context, change, hasFinalizer, Obstacle, read, report, setFinalizers } from "../context.ts";
import { capacityOf, type Place, placeOf } from "../volume.ts";
import { classNamed, readParameters } from "./classes.ts";
import {
  CONTENT_FINALIZER,
  CONTENTS,
  type Content,
  handleOf,
  isContentOf,
  SNAPSHOTS,
  type SnapshotClass,
  snapshotKeyOf,
  snapshotPlaceOf,
  sourcePlaceOf,
} from "./kinds.ts";

/** Keeps a VolumeSnapshotContent and its directory in step. */
export async function reconcileContent(context: Context, given: Content, classes: SnapshotClass[]): Promise<void> {
  if (isTerminating(given)) {
    return await remove(context, given).catch(report(context, CONTENTS, given, "SnapshotDeleteError"));
  }
  const content = await setFinalizers(context, CONTENTS, given, { [CONTENT_FINALIZER]: true });
  if (content.status?.readyToUse) return;
  const taken = await take(context, content, classes).catch(async (error: unknown) => {
    const failure = { message: messageOf(error), time: formatTime(context.clock.nowMs()) };
    if (!context.signal.aborted && failure.message !== content.status?.error?.message) {
      await change(context, CONTENTS, content, { status: { readyToUse: false, error: failure } });
    }
    return report(context, CONTENTS, content, "SnapshotCreationFailed")(error);
  });
  if (taken === undefined) return;
  const status = {
    snapshotHandle: handleOf(taken),
    creationTime: fromBigInt(BigInt(Math.trunc(taken.madeMs)) * 1_000_000n),
    restoreSize: fromBigInt(unitsOf(taken.capacity)),
    readyToUse: true,
    error: null,
  };
  await change(context, CONTENTS, content, { status });
}

async function take(context: Context, content: Content, classes: SnapshotClass[]): Promise<Place & LocalDirectory> {
  const { nodes, signal } = context;
  const place = snapshotPlaceOf(content);
  if (place === undefined) throw new Obstacle("a snapshotHandle of local-path's has the form NODE/snapshot-UID");
  const source = sourcePlaceOf(content);
  if (source === undefined) return { ...place, ...(await nodes.describe(place.nodeName, place.name, signal)) };
  const volume = await read(context, PERSISTENT_VOLUMES, { name: source.name });
  if (volume === undefined || placeOf(volume) === undefined) throw new Obstacle(`the volume ${source.name} is gone`);
  const order = {
    ...readParameters(classNamed(classes, content.spec.volumeSnapshotClassName)),
    name: place.name,
    label: snapshotKeyOf(content).replace("/", "_"),
    source: source.name,
    capacity: capacityOf(volume),
  };
  return { ...place, ...(await nodes.make(place.nodeName, order, signal)) };
}

async function remove(context: Context, content: Content): Promise<void> {
  if (!hasFinalizer(content, CONTENT_FINALIZER)) return;
  const snapshot = await read(context, SNAPSHOTS, parseKey(snapshotKeyOf(content)));
  if (snapshot && isContentOf(content, snapshot) && !isTerminating(snapshot)) return;
  const place = snapshotPlaceOf(content);
  if (place && content.spec.deletionPolicy === "Delete" && !(await isWantedByAnother(context, content, place))) {
    await context.nodes.remove(place.nodeName, { name: place.name }, context.signal);
  }
  await setFinalizers(context, CONTENTS, content, { [CONTENT_FINALIZER]: false });
}

async function isWantedByAnother({ client, signal }: Context, content: Content, place: Place): Promise<boolean> {
  const { items } = await client.list(CONTENTS, { signal });
  return items.some((other) => {
    const isLetGo = isTerminating(other) && other.spec.deletionPolicy === "Delete";
    return other.metadata.uid !== content.metadata.uid && !isLetGo && snapshotPlaceOf(other)?.name === place.name;
  });
}
