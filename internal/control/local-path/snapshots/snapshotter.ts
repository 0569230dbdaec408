import type { CustomResourceDefinition } from "../../../api/generated/apiextensions-v1.ts";
import { keyText, parseKey } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import type { Informer } from "../../../client/informer.ts";
import type { Reconcile } from "../../../client/work-queue.ts";
import { runAll } from "../../../lifecycle/run.ts";
import { type Context, newQueue, read } from "../context.ts";
import { PROVISIONER } from "../names.ts";
import { sourceKindOf } from "../sources.ts";
import { ensureSnapshotClass } from "./classes.ts";
import { reconcileContent } from "./contents.ts";
import { Followed } from "./followed.ts";
import { CONTENTS, contentNameOf, SNAPSHOT_CLASSES, SNAPSHOTS, snapshotKeyOf } from "./kinds.ts";
import { reconcileSnapshot } from "./snapshots.ts";

/**
 * Does for local-path's volumes what the standard snapshot controller and a driver's sidecar do for CSI's. It writes
 * what that controller would, and touches nothing of another driver's.
 */
export function runSnapshotter(context: Context, definitions: Informer<CustomResourceDefinition>): Promise<void> {
  const [snapshotQueue, contentQueue, classQueue] = [newQueue(context), newQueue(context), newQueue(context)];
  const snapshots = new Followed(context, definitions, SNAPSHOTS, {
    onChange({ current, object }) {
      if (current) snapshotQueue.add(keyText(object.metadata));
      if (!current || isTerminating(current)) contentQueue.add(contentNameOf(object));
    },
  });
  const contents = new Followed(context, definitions, CONTENTS, {
    onChange({ old, current, object }) {
      if (object.spec.driver !== PROVISIONER) return;
      snapshotQueue.add(snapshotKeyOf(object));
      // Not after a write of its status, or a copy that fails would be tried again without a pause.
      const isNews =
        old?.metadata.generation !== object.metadata.generation ||
        isTerminating(object) !== (old && isTerminating(old));
      if (current && isNews) contentQueue.add(object.metadata.name);
    },
    onDefined: () => queueMicrotask(lookAtUnready),
  });
  const classes = new Followed(context, definitions, SNAPSHOT_CLASSES, {
    onChange() {
      lookAtUnready();
      for (const { metadata, status } of contents.list()) if (!status?.readyToUse) contentQueue.add(metadata.name);
    },
    onDefined: () => classQueue.add("class"),
  });
  function lookAtUnready(): void {
    for (const { metadata, status } of snapshots.list()) if (!status?.readyToUse) snapshotQueue.add(keyText(metadata));
  }
  context.claims.subscribe(({ object: claim }) => {
    const { namespace, name } = claim.metadata;
    const restored = sourceKindOf(claim) === "snapshot" ? claim.spec.dataSource?.name : undefined;
    for (const { metadata, spec, status } of snapshots.list(namespace)) {
      const awaitsIt = spec.source.persistentVolumeClaimName === name && !status?.readyToUse;
      if (awaitsIt || (metadata.name === restored && metadata.deletionTimestamp)) snapshotQueue.add(keyText(metadata));
    }
  });

  const onceServed =
    (reconcile: (key: string) => Promise<void>): Reconcile =>
    async (key) => {
      for (const kind of [snapshots, contents, classes]) await kind.served();
      await reconcile(key);
    };
  const onSnapshot = onceServed(async (key) => {
    const snapshot = await read(context, SNAPSHOTS, parseKey(key));
    if (snapshot && (contents.isDefined || isTerminating(snapshot)))
      await reconcileSnapshot(context, snapshot, classes.list());
  });
  const onContent = onceServed(async (name) => {
    const content = await read(context, CONTENTS, { name });
    if (content?.spec.driver === PROVISIONER) await reconcileContent(context, content, classes.list());
  });
  const onClass = onceServed(async () => {
    if (classes.isDefined) await ensureSnapshotClass(context, classes.list());
  });
  return runAll(
    [
      (own) => snapshotQueue.run(onSnapshot, own),
      (own) => contentQueue.run(onContent, own),
      (own) => classQueue.run(onClass, own),
    ],
    context.signal,
  );
}
