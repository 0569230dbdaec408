import type { DeleteOptions } from "../../../api/generated/meta-v1.ts";
import type { Key, KubeObject } from "../../../api/object.ts";
import { forbiddenError, ignoring } from "../../../api/status.ts";
import type { Entry } from "../cache/entry.ts";
import { SERVER_USER } from "../cluster.ts";
import type { ApiRequest, ListOutcome, ObjectOutcome } from "../request.ts";
import { decodeDeleteOptions } from "./decode.ts";
import { planDeletion } from "./deletion-plan.ts";
import type { Pipeline } from "./dispatch.ts";
import { handleList } from "./list.ts";
import { checkPreconditions } from "./metadata.ts";
import { deleteOptionsOf, validateDeleteOptions } from "./options.ts";
import { admissionRequest, objectOutcome, readNamed, type Scope } from "./scope.ts";
import type { ServedKind } from "./served-kind.ts";

// Deletions that are under way together share a disk commit.
const COLLECTION_BATCH_SIZE = 64;

export async function handleDelete(base: Scope): Promise<ObjectOutcome> {
  const { scope, options } = await withOptions(base);
  const { object, isGone } = await deleteNamed(scope, options, { admit: true });
  if (!isGone) return objectOutcome(scope, options.orphanDependents === false ? 202 : 200, object);
  if (scope.kind.strategy.deletion?.returnsObject) return objectOutcome(scope, 200, object);
  const { group, plural } = scope.kind.resource;
  const details = { name: scope.name, group: group || undefined, kind: plural, uid: object.metadata.uid };
  return {
    type: "object",
    code: 200,
    object: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", details },
  };
}

export async function handleDeleteCollection(base: Scope): Promise<ListOutcome> {
  const { scope, options } = await withOptions(base);
  const list = await handleList(scope);
  const keys = Array.from(list.items, ({ metadata }) => ({ name: metadata.name, namespace: metadata.namespace }));
  await deleteEach(scope, keys, options, { admit: true });
  return list;
}

/** For the server's own clean-up, which no admission plugin may hold up. Finalizers still count. */
export function deleteUnasked(
  { cluster, admission }: Pipeline,
  kind: ServedKind,
  keys: readonly Key[],
  signal: AbortSignal,
): Promise<void> {
  const names = { namespace: "", name: "", subresource: "" };
  const caller = { user: SERVER_USER, signal, warn() {} };
  const request: ApiRequest = {
    ...caller,
    access: { ...kind.resource, ...names, verb: "deletecollection" },
    userAgent: "",
    query: new URLSearchParams(),
    body: async () => ({ mediaType: "", value: undefined }),
    metadataOnly: false,
  };
  return deleteEach(
    { ...caller, ...names, cluster, admission, kind, request, dryRun: false },
    keys,
    {},
    { admit: false },
  );
}

async function deleteEach(scope: Scope, keys: readonly Key[], options: DeleteOptions, how: { admit: boolean }) {
  for (let start = 0; start < keys.length; start += COLLECTION_BATCH_SIZE) {
    const batch = keys.slice(start, start + COLLECTION_BATCH_SIZE);
    await Promise.all(
      batch.map(({ namespace = "", name }) =>
        ignoring("NotFound", deleteNamed({ ...scope, namespace, name }, options, how)),
      ),
    );
  }
}

/** Deletes the object that the scope names, or marks it for deletion if it has to linger. */
export async function deleteNamed(
  scope: Scope,
  deleteOptions: DeleteOptions,
  { admit }: { admit: boolean },
): Promise<{ object: KubeObject; isGone: boolean }> {
  const { kind } = scope;
  const rules = kind.strategy.deletion ?? {};
  for (;;) {
    scope.signal.throwIfAborted();
    const entry = await readNamed(scope);
    const old = await kind.read(entry, scope);
    const refusal = rules.refusal?.(old);
    if (refusal !== undefined) throw forbiddenError(kind.resource, scope.name, refusal);
    const admitted = admissionRequest(scope, "DELETE", { old, deleteOptions });
    if (admit) await scope.admission.mutate(admitted);
    // Upstream deletes the kinds that it marks by a path of their own, whose refusal names the resource.
    // Upstream's refusal names the kind, except for those that mark their own objects as terminating.
    const named = rules.markTerminating ? kind.resource : { ...kind.resource, plural: kind.resource.kind };
    checkPreconditions(named, scope.name, deleteOptions.preconditions, old.metadata);
    const plan = planDeletion(old, deleteOptions, rules, scope.cluster.clock.nowMs());
    if (admit) await scope.admission.validate(admitted);
    if (plan.action === "leave") return { object: old, isGone: false };
    let last: Entry | undefined = entry;
    if (plan.action === "mark") {
      if (old.metadata.deletionTimestamp === undefined) rules.markTerminating?.(plan.object, scope);
      last = await kind.write(plan.object, entry, scope);
      if (last === undefined) continue;
      if (!isReadyToGo(kind, plan.object)) return { object: await kind.read(last, scope), isGone: false };
    }
    const removed = await removeForGood(scope, last);
    if (removed !== undefined) return { object: await kind.read(removed, scope), isGone: true };
    // It was marked, and someone else's write has finished the job.
    if (plan.action === "mark" && (await kind.storage.peek(entry.key))?.metadata.uid !== old.metadata.uid) {
      return { object: await kind.read(last, scope), isGone: true };
    }
  }
}

/** Whether it is marked for deletion and nothing holds it any more. */
export function isReadyToGo({ strategy }: ServedKind, object: KubeObject): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers = [] } = object.metadata;
  if (deletionTimestamp === undefined || deletionGracePeriodSeconds || finalizers.length > 0) return false;
  return strategy.deletion?.isHeld?.(object) !== true;
}

/** Resolves with undefined if someone else wrote first. */
export async function removeForGood(scope: Scope, entry: Entry): Promise<Entry | undefined> {
  const { kind } = scope;
  const removed = await kind.storage.remove(entry, scope);
  if (removed !== undefined && !scope.dryRun) await kind.strategy.deletion?.release?.(kind.objectOf(entry), scope);
  return removed;
}

async function withOptions(scope: Scope): Promise<{ scope: Scope; options: DeleteOptions }> {
  const { request } = scope;
  const sent = await decodeDeleteOptions(await request.body());
  request.audit?.noteBody(sent && { kind: "DeleteOptions", apiVersion: "meta.k8s.io/__internal", ...sent });
  const options = sent ?? deleteOptionsOf(request.query);
  validateDeleteOptions(options);
  const warning = scope.kind.strategy.deletion?.defaultPropagationWarning;
  if (warning && (options.propagationPolicy ?? options.orphanDependents) === undefined) scope.warn(warning);
  return { scope: { ...scope, dryRun: (options.dryRun ?? []).length > 0 }, options };
}
