import { invalid } from "../../../api/field-error.ts";
import { clone } from "../../../api/json.ts";
import { dnsSubdomainErrors, pathSegmentErrors } from "../../../api/names.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { conflictError, invalidError, notFoundError } from "../../../api/status.ts";
import {
  checkFinalizerDomains,
  checkNamePrefix,
  checkObjectMeta,
  checkObjectMetaUpdate,
} from "../../resources/validation/metadata.ts";
import { requireAccess } from "../authz/require.ts";
import type { Entry } from "../cache/entry.ts";
import type { ObjectOutcome } from "../request.ts";
import { admitNew, clearServersOwn, insert } from "./create.ts";
import { decodeBody } from "./decode.ts";
import { isReadyToGo, removeForGood } from "./delete.ts";
import { dropFieldsOfDisabledGates } from "./gated-fields.ts";
import { type Lens, lensOf } from "./lens.ts";
import { checkNameMatchesUrl, checkPreconditions, dropRepeatedOwners, settleNamespace } from "./metadata.ts";
import { parseResourceVersion, parseWriteOptions } from "./options.ts";
import {
  describeWrite,
  keepTimesIfUnchanged,
  mutateKeepingManagers,
  trackUpdate,
  withoutManagers,
} from "./ownership.ts";
import { untilAnswered } from "./pending.ts";
import { admissionRequest, refuseIfInvalid, type Scope, withReservation } from "./scope.ts";
import { conformTo } from "./served-kind.ts";

const STALE = "the object has been modified; please apply your changes to the latest version and try again";

export interface Edit {
  /** Whether an absent object is created. */
  mayCreate: boolean;
  /**
   * What the client wants, with its managedFields, given what the URL shows now, which is frozen. It is asked again
   * after each lost race.
   */
  wanted(shown: KubeObject | undefined): KubeObject;
  /** What to store in place of the object's conversion, if anything. */
  storedForm?(object: KubeObject, old: KubeObject, entry: Entry): KubeObject | undefined;
}

export async function handleUpdate(base: Scope): Promise<ObjectOutcome> {
  const options = parseWriteOptions(base.request, "UpdateOptions");
  const scope = { ...base, dryRun: options.dryRun };
  const lens = lensOf(scope);
  const given = await decodeBody(await scope.request.body(), lens.shape, { ...options, warn: scope.warn });
  scope.request.audit?.noteObject(given);
  settleNamespace(scope, given);
  checkNameMatchesUrl(scope, given);
  const write = describeWrite(scope, lens, options.fieldManager);
  return update(scope, lens, {
    mayCreate: scope.kind.strategy.createsOnUpdate === true,
    wanted(shown) {
      checkPreconditions(
        scope.kind.resource,
        scope.name,
        { uid: given.metadata.uid },
        shown?.metadata ?? { uid: "", resourceVersion: "" },
      );
      const object = clone(withoutManagers(given));
      object.metadata.managedFields = given.metadata.managedFields;
      trackUpdate(write, shown, object, given);
      return object;
    },
  });
}

/** The loop behind PUT and PATCH. */
export async function update(scope: Scope, lens: Lens, edit: Edit): Promise<ObjectOutcome> {
  for (;;) {
    scope.signal.throwIfAborted();
    const entry = await scope.kind.storage.read(keyText(scope), scope.signal);
    const written = entry === undefined ? await createInstead(scope, edit) : await replace(scope, lens, entry, edit);
    if (written === undefined) continue;
    return { type: "object", code: entry ? 200 : 201, object: lens.show(written), presentation: lens.presentation };
  }
}

async function createInstead(scope: Scope, edit: Edit): Promise<KubeObject | undefined> {
  if (!edit.mayCreate || scope.subresource !== "") throw notFoundError(scope.kind.resource, scope.name);
  const object = await untilAnswered(() => edit.wanted(undefined));
  await requireAccess(scope.cluster, scope.user, { ...scope.request.access, verb: "create" });
  clearServersOwn(object);
  await admitNew(scope, object);
  checkNameMatchesUrl(scope, object);
  const entry = await insert(scope, object);
  return entry && scope.kind.read(entry, scope);
}

async function replace(scope: Scope, lens: Lens, entry: Entry, edit: Edit): Promise<KubeObject | undefined> {
  const { kind, admission } = scope;
  const old = await kind.read(entry, scope);
  const oldShown = lens.showForEdit(old);
  const shown = await untilAnswered(() => edit.wanted(oldShown));
  dropRepeatedOwners(scope, shown);
  const admitted = admissionRequest(scope, "UPDATE", { object: shown, old: oldShown });
  await mutateKeepingManagers(scope, admitted, shown);
  const object = lens.merge(old, shown);
  checkVersion(scope, lens, object, entry);
  const reservation = lens.rules === kind.strategy ? await kind.strategy.reserve?.(object, old, scope) : undefined;
  const written = await withReservation(reservation, async () => {
    await prepareAndValidate(scope, lens, object, old);
    keepTimesIfUnchanged(object, old);
    await admission.validate(
      lens.view ? { ...admitted, object: lens.show(object), old: withoutManagers(oldShown) } : admitted,
    );
    // The update that takes the last finalizer off a deleted object is what removes it.
    if (isReadyToGo(kind, object)) return (await removeForGood(scope, entry)) && "removed";
    if (kind.strategy.storedAs === undefined) return kind.write(object, entry, scope);
    const stored = edit.storedForm?.(object, old, entry) ?? kind.toStored(object);
    return kind.storage.write(keepIgnoredParts(stored, entry, lens), entry, scope);
  });
  if (written !== "removed") return written && kind.read(written as Entry, scope);
  return conformTo(kind, object);
}

/** A conversion may lose something, so what the write leaves alone, such as `spec`, stays as it was stored. */
function keepIgnoredParts(stored: KubeObject, entry: Entry, { rules }: Lens): KubeObject {
  const { ignoredFields } = rules;
  if (!Array.isArray(ignoredFields)) return stored;
  const parts = Object.entries(entry.object).filter(([part]) => part !== "metadata" && ignoredFields.includes(part));
  return { ...stored, ...Object.fromEntries(parts) };
}

function checkVersion({ kind, name }: Scope, { view }: Lens, { metadata }: KubeObject, entry: Entry): void {
  const version = parseResourceVersion(metadata.resourceVersion);
  if (version === 0 && kind.strategy.requiresResourceVersion && view === undefined) {
    const error = invalid("metadata.resourceVersion", 0, "must be specified for an update");
    throw invalidError({ group: kind.resource.group, kind: kind.resource.plural }, name, [error]);
  }
  if (version !== 0 && version !== entry.revision) throw conflictError(kind.resource, name, STALE);
  metadata.resourceVersion = String(entry.revision);
}

async function prepareAndValidate(scope: Scope, { rules }: Lens, object: KubeObject, old: KubeObject): Promise<void> {
  const { resource, strategy } = scope.kind;
  object.metadata.generation = old.metadata.generation;
  dropFieldsOfDisabledGates(scope, object, old);
  await rules.prepareForUpdate?.(object, old, scope);
  const { metadata } = object;
  metadata.uid ||= old.metadata.uid;
  metadata.creationTimestamp = old.metadata.creationTimestamp;
  metadata.deletionTimestamp = old.metadata.deletionTimestamp ?? metadata.deletionTimestamp;
  metadata.deletionGracePeriodSeconds ??= old.metadata.deletionGracePeriodSeconds;
  const checksPrefix = rules === strategy && !strategy.allowsAnyPrefixOnUpdate;
  refuseIfInvalid(scope, object, [
    ...checkObjectMeta("metadata", metadata, { namespaced: resource.namespaced, nameErrors: pathSegmentErrors }),
    ...(checksPrefix ? checkNamePrefix("metadata", metadata, strategy.nameErrors ?? dnsSubdomainErrors) : []),
    ...checkObjectMetaUpdate("metadata", metadata, old.metadata),
    ...(strategy.allowsBareFinalizers || rules.allowsBareFinalizers ? [] : checkFinalizerDomains("metadata", metadata)),
    ...((await rules.validateUpdate?.(object, old, scope)) ?? []),
  ]);
  for (const warning of rules.warnings?.(object, old) ?? []) scope.warn(warning);
}
