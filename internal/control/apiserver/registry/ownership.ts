import { emptyStruct } from "../../../api/codec/canonical.ts";
import { DecodeError } from "../../../api/codec/decode-error.ts";
import { goJson } from "../../../api/go-json.ts";
import { semanticEqual } from "../../../api/json.ts";
import { apiVersionOf, type KubeObject } from "../../../api/object.ts";
import { StatusError } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { AdmissionRequest } from "../admission/plugin.ts";
import type { FieldType } from "../fields/field-type.ts";
import { differOnlyInTime, type Managers, readManagers, toManagedFields } from "../fields/managers.ts";
import { typeOfStruct } from "../fields/schema-type.ts";
import { recordUpdate } from "../fields/update.ts";
import type { Write } from "../fields/write.ts";
import { sentNoManagers, withEmptyLists } from "./as-sent.ts";
import type { Lens } from "./lens.ts";
import { dropRepeatedOwners, settleNamespace } from "./metadata.ts";
import { Answers } from "./pending.ts";
import type { Scope } from "./scope.ts";
import type { ServedKind, Shape } from "./served-kind.ts";

/** Where the handlers keep `metadata.managedFields` up to date. */

export function describeWrite(
  scope: Scope,
  { shape, rules, view }: Pick<Lens, "shape" | "rules" | "view">,
  manager: string,
): Write {
  const apiVersion = apiVersionOf(shape.resource);
  const type = fieldTypeOf(shape);
  const kindIn = (version: string): ServedKind | undefined =>
    view === undefined ? scope.kind.versions.get(version) : undefined;
  const { strategy, versions } = scope.kind;
  const isConverted = shape === scope.kind && strategy.storedAs !== undefined && versions.size > 1;
  const conversions = new Answers<KubeObject>();
  const convert = (object: unknown, from: ServedKind | undefined, to: ServedKind | undefined): KubeObject => {
    if (from === undefined || to === undefined) throw new Error("a manager's version was not checked");
    const question = (): string => goJson([from.typeMeta, to.typeMeta, object]);
    return conversions.get(question, () => from.convert((object ?? {}) as KubeObject, to, scope));
  };
  return {
    manager,
    subresource: scope.subresource,
    time: formatTime(scope.cluster.clock.nowMs()),
    apiVersion,
    type,
    blank: () => emptyStruct(shape.struct),
    ignored: view === undefined ? rules.ignoredFields : undefined,
    typeIn(version) {
      if (version === apiVersion) return type;
      const kind = kindIn(version);
      return kind && fieldTypeOf(kind);
    },
    convert: (object, from, to) => (from === to ? object : convert(object, kindIn(from), kindIn(to))),
    readBack: (object) => (isConverted ? convert(object, scope.kind, scope.kind) : object),
  };
}

function fieldTypeOf({ struct, schema }: Shape): FieldType {
  return schema?.fieldType ?? typeOfStruct(struct);
}

/**
 * Gives `object`, which is to replace `live` by any write but an apply, its managedFields. It may be a copy of
 * `decoded`. Call it within `untilAnswered`.
 */
export function trackUpdate(write: Write, live: KubeObject | undefined, object: KubeObject, decoded = object): void {
  const given = sentNoManagers(decoded) ? [{}] : (object.metadata.managedFields ?? []);
  const managers = startingManagers(write, live?.metadata.managedFields ?? [], given);
  // An object that has no managers has been opted out, and stays so until it is applied.
  if (live !== undefined && managers.length === 0) {
    object.metadata.managedFields = undefined;
    return;
  }
  const before = live === undefined ? write.blank() : withoutManagers(live);
  const after = withEmptyLists(write.readBack(withoutManagers(object)), decoded);
  try {
    object.metadata.managedFields = toManagedFields(recordUpdate(write, before, after, managers));
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    // A conversion webhook that is down must not keep anyone from taking a finalizer off in the stored version.
    object.metadata.managedFields = live?.metadata.managedFields;
  }
}

/** A client may rewrite the entries, or clear them with `[{}]` or `[]`. Leaving them out or garbling them changes nothing. */
function startingManagers({ subresource }: Write, live: Managers, given: Managers): Managers {
  if (subresource !== "" || given.length === 0) return live;
  if (given.length === 1 && semanticEqual(given[0], {})) return [];
  try {
    return readManagers(given, live);
  } catch (error) {
    if (error instanceof DecodeError) return live;
    throw error;
  }
}

export function withoutManagers(object: KubeObject): KubeObject {
  const { managedFields, ...metadata } = object.metadata;
  return managedFields === undefined ? object : { ...object, metadata };
}

export function isSameBesidesManagers(a: KubeObject, b: KubeObject): boolean {
  return semanticEqual(withoutManagers(a), withoutManagers(b));
}

/** Runs mutating admission, and undoes any damage that it does to managedFields. */
export async function mutateKeepingManagers(
  scope: Scope,
  request: AdmissionRequest,
  object: KubeObject,
): Promise<void> {
  const { metadata } = object;
  const before = metadata.managedFields;
  await scope.admission.mutate(request);
  // A webhook's patch replaces all the object's parts, and may have changed anything.
  if (object.metadata !== metadata) {
    settleNamespace(scope, object);
    dropRepeatedOwners(scope, object);
  }
  const after = object.metadata.managedFields;
  if (after === before) return;
  try {
    object.metadata.managedFields = toManagedFields(readManagers(after ?? [], before ?? []));
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    object.metadata.managedFields = before;
    scope.warn(`.metadata.managedFields was in an invalid state after admission, and was put back: ${error.message}`);
  }
}

/** A write whose changes were all undone, by defaults or by the kind's rules, must not differ by its time stamp alone. */
export function keepTimesIfUnchanged(object: KubeObject, old: KubeObject): void {
  const { managedFields } = old.metadata;
  if (!differOnlyInTime(object.metadata.managedFields ?? [], managedFields ?? [])) return;
  if (isSameBesidesManagers(object, old)) object.metadata.managedFields = managedFields;
}
