import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PODS,
} from "../../../api/generated/core-v1.ts";
import { STORAGE_CLASSES } from "../../../api/generated/storage-v1.ts";
import { keyText, parseKey } from "../../../api/object.ts";
import { volumeClaimsOf } from "../../../api/pod-claims.ts";
import { EventRecorder } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { Overlay } from "../../../client/overlay.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { Controller } from "../context.ts";
import { podsByClaim } from "../pods/by-claim.ts";
import { Binder } from "./binder.ts";

/** Binds claims to volumes, asks provisioners for new ones, and releases the volumes whose claims are gone. */
export const runVolumeBinder: Controller = async (context, signal) => {
  const { client, informers } = context;
  const [claims, volumes] = [new Overlay(context, PERSISTENT_VOLUME_CLAIMS), new Overlay(context, PERSISTENT_VOLUMES)];
  const [classes, pods] = [informers.of(STORAGE_CLASSES), informers.of(PODS)];
  const volumesOf = volumes.informer.index(claimKeysOf);
  // Those that name no volume are filed under the empty name.
  const claimsNaming = claims.informer.index(({ spec }) => [spec.volumeName ?? ""]);
  // Only a claim's key has a namespace. With one worker, no two claims pick a volume at once.
  const queue = new WorkQueue({ ...context, workers: 1, backoff: { initialMs: 5, maxMs: 15_000 } });
  const addClaims = (list: PersistentVolumeClaim[]): void => {
    for (const { metadata } of list) queue.add(keyText(metadata));
  };
  await allSynced([claims.informer, volumes.informer, classes, pods], signal);

  volumes.informer.subscribe(({ object, current }) => {
    queue.add(object.metadata.name);
    for (const key of claimKeysOf(object)) queue.add(key);
    addClaims(claimsNaming(object.metadata.name));
    if (current?.status.phase === "Available" && !current.spec.claimRef) addClaims(claimsNaming(""));
  });
  claims.informer.subscribe(({ object: { metadata } }) => {
    queue.add(keyText(metadata));
    for (const volume of volumesOf(keyText(metadata))) queue.add(volume.metadata.name);
  });
  classes.subscribe(() => addClaims(claimsNaming("")));
  pods.subscribe(({ old, current }) => {
    if (old !== undefined || current === undefined || current.spec.nodeName) return;
    for (const claim of volumeClaimsOf(current)) queue.add(keyText(claim));
  });

  const events = new EventRecorder(context, { component: "persistentvolume-controller" }, signal);
  const binder = new Binder({ client, claims, volumes, classes, podsUsing: podsByClaim(pods), events }, signal);
  await queue.run(async (key) => {
    await (parseKey(key).namespace ? binder.reconcileClaim(key) : binder.reconcileVolume(key));
  }, signal);
};

function claimKeysOf({ spec: { claimRef } }: PersistentVolume): string[] {
  return claimRef?.namespace && claimRef.name ? [`${claimRef.namespace}/${claimRef.name}`] : [];
}
