import { posix } from "node:path";
import { SELECTED_NODE, STORAGE_PROVISIONER, waitsForConsumer } from "../../api/claim-binding.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolumeClaim,
} from "../../api/generated/core-v1.ts";
import type { StorageClass } from "../../api/generated/storage-v1.ts";
import { keyText, parseKey } from "../../api/object.ts";
import { isTerminating } from "../../api/owners.ts";
import { storageClassOf } from "../../api/storage-class.ts";
import { referenceTo } from "../../client/event-recorder.ts";
import { type Context, change, hasFinalizer, newQueue, Obstacle, read, report } from "./context.ts";
import { NODE_ANNOTATION, PROVISIONER, PROVISIONING_FINALIZER } from "./names.ts";
import { NodeError } from "./nodes.ts";
import { findSource, isForPopulator } from "./sources.ts";
import { objectionTo, renderVolume, requestOf, volumeNameOf } from "./volume.ts";

/** Marks the claim, has its directory made, makes its volume, and takes the mark off. It can resume after any of these. */
export function runProvisioner(context: Context): Promise<void> {
  const { claims, classes } = context;
  const queue = newQueue(context);
  const look = (claim: PersistentVolumeClaim | undefined): void => {
    if (claim && (isWaiting(claim) || hasFinalizer(claim, PROVISIONING_FINALIZER))) queue.add(keyText(claim.metadata));
  };
  claims.subscribe(({ current }) => look(current));
  classes.subscribe(() => {
    for (const claim of claims.list()) look(claim);
  });
  return queue.run(async (key) => {
    const claim = await read(context, PERSISTENT_VOLUME_CLAIMS, parseKey(key));
    if (claim === undefined) return;
    await reconcile(context, claim).catch(report(context, PERSISTENT_VOLUME_CLAIMS, claim, "ProvisioningFailed"));
  }, context.signal);
}

function isWaiting(claim: PersistentVolumeClaim): boolean {
  // The binder names the provisioner once it has found no volume for the claim.
  const isAsking = claim.metadata.annotations?.[STORAGE_PROVISIONER] === PROVISIONER;
  return isAsking && !claim.spec.volumeName && !isTerminating(claim) && !isForPopulator(claim);
}

function markedNodeOf(claim: PersistentVolumeClaim): string | undefined {
  return hasFinalizer(claim, PROVISIONING_FINALIZER) ? claim.metadata.annotations?.[NODE_ANNOTATION] : undefined;
}

async function reconcile(context: Context, claim: PersistentVolumeClaim): Promise<void> {
  const name = volumeNameOf(claim);
  const hasHadVolume = claim.spec.volumeName === name || (await read(context, PERSISTENT_VOLUMES, { name }));
  if (hasHadVolume) return await unmark(context, claim);
  if (isWaiting(claim)) {
    const storageClass = context.classes.get(storageClassOf(claim) ?? "");
    if (storageClass?.provisioner === PROVISIONER) await provision(context, claim, storageClass);
    return;
  }
  // It never had its volume, so no pod has written to the directory.
  const nodeName = markedNodeOf(claim);
  if (nodeName) await context.nodes.remove(nodeName, { name }, context.signal).catch(unlessAbsent);
  await unmark(context, claim);
}

async function provision(context: Context, unmarked: PersistentVolumeClaim, storageClass: StorageClass): Promise<void> {
  const { client, nodes, events, signal } = context;
  const objection = objectionTo(unmarked, storageClass);
  if (objection !== undefined) throw new Obstacle(objection);
  const selected = unmarked.metadata.annotations?.[SELECTED_NODE];
  if (!selected && waitsForConsumer(storageClass)) return;
  // A copy is made where its source is. If the scheduler chose another node, it chooses again once the claim is bound.
  const source = await findSource(context, unmarked);
  const nodeName = markedNodeOf(unmarked) ?? source?.nodeName ?? selected;
  if (!nodeName) throw new Obstacle("no node is chosen: use a class whose volumeBindingMode is WaitForFirstConsumer");

  const { namespace, name: claimName } = unmarked.metadata;
  const { nodePath } = storageClass.parameters ?? {};
  const order = {
    name: volumeNameOf(unmarked),
    label: `${namespace}_${claimName}`,
    root: nodePath === undefined ? context.root : posix.resolve(nodePath),
    source: source?.name,
    capacity: requestOf(unmarked),
  };
  let claim = unmarked;
  try {
    const node = await nodes.get(nodeName, signal);
    claim = await mark(context, claim, nodeName);
    const { path } = await nodes.make(nodeName, order, signal);
    await client.create(PERSISTENT_VOLUMES, renderVolume(claim, storageClass, node, path), { signal });
  } catch (error) {
    // That has the scheduler choose again.
    if (isAbsent(error) && source === undefined) await unmark(context, claim, { [SELECTED_NODE]: null });
    throw error;
  }
  const message = `Successfully provisioned volume ${order.name}`;
  events.record(referenceTo(PERSISTENT_VOLUME_CLAIMS, claim), {
    type: "Normal",
    reason: "ProvisioningSucceeded",
    message,
  });
  await unmark(context, claim);
}

async function mark(context: Context, claim: PersistentVolumeClaim, nodeName: string): Promise<PersistentVolumeClaim> {
  if (markedNodeOf(claim) === nodeName) return claim;
  const finalizers = [...new Set(claim.metadata.finalizers).add(PROVISIONING_FINALIZER)];
  const metadata = { finalizers, annotations: { [NODE_ANNOTATION]: nodeName } };
  return await change(context, PERSISTENT_VOLUME_CLAIMS, claim, { metadata });
}

async function unmark(context: Context, claim: PersistentVolumeClaim, annotations?: object): Promise<void> {
  if (!hasFinalizer(claim, PROVISIONING_FINALIZER) && annotations === undefined) return;
  const finalizers = claim.metadata.finalizers?.filter((name) => name !== PROVISIONING_FINALIZER);
  const metadata = { finalizers, annotations: { ...annotations, [NODE_ANNOTATION]: null } };
  await change(context, PERSISTENT_VOLUME_CLAIMS, claim, { metadata });
}

function isAbsent(error: unknown): boolean {
  return error instanceof NodeError && error.isAbsent;
}

function unlessAbsent(error: unknown): void {
  if (!isAbsent(error)) throw error;
}
