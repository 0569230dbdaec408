import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from "../../api/generated/core-v1.ts";
import type { Key } from "../../api/object.ts";
import { compareQuantities } from "../../api/quantity.ts";
import { type Context, Obstacle, read } from "./context.ts";
import { PROVISIONER, SNAPSHOT_GROUP } from "./names.ts";
import { CONTENTS, contentNameOf, isContentOf, restoreSizeOf, SNAPSHOTS, snapshotPlaceOf } from "./snapshots/kinds.ts";
import { areBound, capacityOf, type Place, placeOf, requestOf } from "./volume.ts";

interface Source extends Place {
  capacity: string;
}

export function sourceKindOf({ spec }: PersistentVolumeClaim): "claim" | "snapshot" | undefined {
  const { apiGroup, kind } = spec.dataSource ?? {};
  if (!apiGroup && kind === PERSISTENT_VOLUME_CLAIMS.kind) return "claim";
  return apiGroup === SNAPSHOT_GROUP && kind === SNAPSHOTS.kind ? "snapshot" : undefined;
}

/** Another controller fills such a claim, by way of a claim of its own. */
export function isForPopulator(claim: PersistentVolumeClaim): boolean {
  return (claim.spec.dataSourceRef ?? claim.spec.dataSource) !== undefined && sourceKindOf(claim) === undefined;
}

/** What a new volume is to be a copy of. Throws unless that is ready, and belongs to the claim's namespace. */
export async function findSource(context: Context, claim: PersistentVolumeClaim): Promise<Place | undefined> {
  const kind = sourceKindOf(claim);
  if (kind === undefined) return undefined;
  const key = { namespace: claim.metadata.namespace, name: claim.spec.dataSource?.name ?? "" };
  const source = await (kind === "claim" ? findClaim : findSnapshot)(context, key);
  if (compareQuantities(requestOf(claim), source.capacity) >= 0) return source;
  throw new Obstacle(`the claim is smaller than its source: ask for at least ${source.capacity}`);
}

/** Undefined unless the claim is bound. */
export async function volumeOf(context: Context, claim: PersistentVolumeClaim): Promise<PersistentVolume | undefined> {
  const name = claim.spec.volumeName;
  const volume = name ? await read(context, PERSISTENT_VOLUMES, { name }) : undefined;
  return volume && areBound(claim, volume) ? volume : undefined;
}

async function findClaim(context: Context, key: Key): Promise<Source> {
  const claim = await read(context, PERSISTENT_VOLUME_CLAIMS, key);
  const volume = claim && (await volumeOf(context, claim));
  if (volume === undefined) throw new Error(`waiting for the claim ${key.name} to ${claim ? "be bound" : "exist"}`);
  const place = placeOf(volume);
  if (place === undefined) throw new Obstacle(`the claim ${key.name} is not on local-path: use its own class`);
  return { ...place, capacity: capacityOf(volume) };
}

async function findSnapshot(context: Context, key: Key): Promise<Source> {
  const snapshot = await read(context, SNAPSHOTS, key);
  const content = snapshot && (await read(context, CONTENTS, { name: contentNameOf(snapshot) }));
  if (!snapshot || !content?.status?.readyToUse || !isContentOf(content, snapshot)) {
    throw new Error(`waiting for the snapshot ${key.name} to ${snapshot ? "be ready" : "exist"}`);
  }
  const place = content.spec.driver === PROVISIONER ? snapshotPlaceOf(content) : undefined;
  if (place === undefined) throw new Obstacle(`the snapshot ${key.name} is not on local-path: use its driver's class`);
  return { ...place, capacity: restoreSizeOf(content) ?? "0" };
}
