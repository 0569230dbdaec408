import { ExactInteger, isRecord, type JsonObject, own, setOwn } from "../../../api/json.ts";
import type { Field, Struct } from "../../../api/schema.ts";
import { badRequestError, StatusError } from "../../../api/status.ts";
import { firstPositions, followsOrder, type Identify, orderItems } from "./list-order.ts";
import { withoutNulls } from "./merge-patch.ts";

const DIRECTIVE = "$patch";
const RETAIN_KEYS = "$retainKeys";
const SET_ORDER = "$setElementOrder";
const DELETE_FROM_LIST = "$deleteFromPrimitiveList";

/** A patch may name one item of a list many times, and each time costs as much as the item is large. */
export const MAX_MERGE_STEPS = 1_000_000;

/** Kubernetes' strategic merge patch. The result shares parts with both arguments. */
export function applyStrategicMerge(struct: Struct, document: JsonObject, patch: JsonObject): JsonObject {
  return new Merge().object(struct, document, patch);
}

class Merge {
  #steps = 0;

  object(struct: Struct | undefined, live: JsonObject, patch: JsonObject): JsonObject {
    if (patch[DIRECTIVE] !== undefined) return obeyDirective(patch);
    const merged = retainedOf(live, patch);
    this.#spend(Object.keys(live).length);
    const keys = Object.keys(patch).filter((key) => key !== RETAIN_KEYS && patch[key] !== undefined);
    const ordered = new Set(keys.filter((key) => key.startsWith(SET_ORDER)).map((key) => targetOf(key, SET_ORDER)));
    for (const name of ordered) this.#setOrder(struct?.properties.get(name), merged, patch, name);
    for (const key of keys) {
      if (key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM_LIST) || ordered.has(key)) continue;
      put(merged, key, this.#value(struct?.properties.get(key), own(merged, key), patch[key]));
    }
    for (const key of keys.filter((it) => it.startsWith(DELETE_FROM_LIST))) {
      const name = targetOf(key, DELETE_FROM_LIST);
      put(merged, name, this.#deleteFromList(struct?.properties.get(name), own(merged, name), patch[key]));
    }
    return merged;
  }

  #value(field: Field | undefined, live: unknown, patch: unknown): unknown {
    if (patch === null) return undefined;
    if (isRecord(live) && isRecord(patch)) {
      return field?.facts.patchStrategy === "replace" ? patch : this.object(structIn(field), live, patch);
    }
    if (!Array.isArray(live) || !Array.isArray(patch)) return withoutDirectives(withoutNulls(patch));
    return isMerged(field) ? this.#list(field, live, patch).items : patch;
  }

  /** `slots` is what upstream takes for the live order afterwards: new items count if deleted ones made room. */
  #list(field: Field | undefined, live: unknown[], patch: unknown[]): { items: unknown[]; slots: unknown[] } {
    this.#spend(live.length);
    const identify = identifierOf(field);
    if (!holdsObjects(live, patch)) {
      const distinct = [...new Map([...live, ...patch].map((item) => [identityOf(item), item])).values()];
      return { items: orderItems(distinct, { wanted: patch, live }, identityOf), slots: live };
    }
    const plain = patch.filter((item) => directiveOf(item) === undefined);
    const directives = patch.filter((item) => directiveOf(item) !== undefined);
    const deleted = new Set(directives.filter((item) => directiveOf(item) === "delete").map(identify));
    for (const directive of directives.map(directiveOf)) {
      if (directive !== "delete" && directive !== "replace") throw unknownDirectiveError(directive);
    }
    const kept = live.filter((item) => !deleted.has(identify(item)));
    if (directives.some((item) => directiveOf(item) === "replace")) {
      return { items: orderItems(plain, { wanted: [], live: plain }, identify), slots: kept };
    }
    const items = this.#mergeItems(field, kept, plain);
    return { items: orderItems(items, { wanted: plain, live: kept }, identify), slots: items.slice(0, live.length) };
  }

  #mergeItems(field: Field | undefined, live: unknown[], patch: unknown[]): unknown[] {
    const identify = identifierOf(field);
    const items = [...live];
    const positions = firstPositions(live, identify);
    for (const item of patch) {
      const at = positions.get(identify(item));
      if (at === undefined) positions.set(identify(item), items.push(item) - 1);
      else items[at] = this.object(structIn(field), items[at] as JsonObject, item as JsonObject);
    }
    return items;
  }

  #setOrder(field: Field | undefined, merged: JsonObject, patch: JsonObject, name: string): void {
    const wanted = patch[`${SET_ORDER}/${name}`];
    const [live, given] = [own(merged, name), own(patch, name)];
    if (field?.shape !== "list" || !Array.isArray(wanted) || !isListOrAbsent(live) || !isListOrAbsent(given)) {
      throw badRequestError(`invalid patch format of setElementOrder: it and ${name} must both be lists`);
    }
    const identify =
      field.facts.patchMergeKey === undefined && !wanted.some(isRecord) ? identityOf : identifierOf(field);
    const plain = (given ?? []).filter((item) => directiveOf(item) === undefined);
    if (wanted.length > 0 && !followsOrder(plain, wanted, identify)) {
      throw badRequestError(`the order in patch list ${name} doesn't match ${SET_ORDER} list`);
    }
    if (live === undefined && given === undefined) return;
    this.#spend(live?.length ?? 0);
    const { items, slots } = this.#beforeOrdering(field, live, given);
    setOwn<unknown>(merged, name, orderItems(items, { wanted, live: slots }, identify));
  }

  #beforeOrdering(field: Field, live?: unknown[], given?: unknown[]): { items: unknown[]; slots: unknown[] } {
    if (live === undefined) return { items: withoutDirectives(given) as unknown[], slots: [] };
    if (given === undefined || !isMerged(field)) return { items: given ?? live, slots: live };
    return this.#list(field, live, given);
  }

  #deleteFromList(field: Field | undefined, live: unknown, unwanted: unknown): unknown {
    if (unwanted === null) return undefined;
    if (!Array.isArray(live) || !Array.isArray(unwanted)) return live;
    if (holdsObjects(live, unwanted)) return this.#list(field, live, unwanted).items;
    this.#spend(live.length);
    const deleted = new Set(unwanted.map(identityOf));
    return live.filter((item) => !deleted.has(identityOf(item)));
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_MERGE_STEPS)
      throw badRequestError("the patch names the same items too often: name each once");
  }
}

function obeyDirective({ [DIRECTIVE]: directive, ...rest }: JsonObject): JsonObject {
  if (directive === "replace") return rest;
  if (directive === "delete") return {};
  throw unknownDirectiveError(directive);
}

function unknownDirectiveError(directive: unknown): StatusError {
  return badRequestError(
    `unknown patch type: ${DIRECTIVE} must be replace or delete, not ${JSON.stringify(directive)}`,
  );
}

/** A copy of the live object, less the keys that `$retainKeys` leaves out. */
function retainedOf(live: JsonObject, patch: JsonObject): JsonObject {
  const names = patch[RETAIN_KEYS];
  if (names === undefined) return { ...live };
  const retained = new Set(Array.isArray(names) ? names : []);
  const isExempt = (key: string): boolean =>
    key === RETAIN_KEYS ||
    key.startsWith(SET_ORDER) ||
    key.startsWith(DELETE_FROM_LIST) ||
    (patch[key] ?? null) === null;
  if (!Array.isArray(names) || !Object.keys(patch).every((key) => retained.has(key) || isExempt(key))) {
    throw badRequestError("invalid patch format of retainKeys: it must list every key that the patch sets beside it");
  }
  return Object.fromEntries(Object.entries(live).filter(([key]) => retained.has(key)));
}

/** A new value has nothing to merge with, so each object in it that holds a directive is dropped. */
function withoutDirectives(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined);
  if (!isRecord(value)) return value;
  if (directiveOf(value) !== undefined) return undefined;
  const kept: JsonObject = {};
  for (const [key, item] of Object.entries(value)) put(kept, key, withoutDirectives(item));
  return kept;
}

/** The field that a key such as `$setElementOrder/ports` is about. */
function targetOf(key: string, prefix: string): string {
  if (key.startsWith(`${prefix}/`)) return key.slice(prefix.length + 1);
  throw badRequestError(`invalid patch format: ${JSON.stringify(key)} must be ${prefix}/ and then a list's name`);
}

/** Throws unless the items of both lists are all of one type. */
function holdsObjects(live: unknown[], patch: unknown[]): boolean {
  const types = new Set([...live, ...patch].map(typeOf));
  if (types.size > 1 || types.has("null")) throw badRequestError("list element types are not identical");
  if (types.has("list")) throw new StatusError(422, "Invalid", "lists of lists are not supported", {});
  return types.has("object");
}

function typeOf(value: unknown): string {
  if (Array.isArray(value)) return "list";
  if (value instanceof ExactInteger) return "number";
  return value === null ? "null" : typeof value;
}

function identifierOf(field: Field | undefined): Identify {
  const key = field?.facts.patchMergeKey;
  return (item) => {
    if (key === undefined) throw badRequestError(`cannot merge lists without merge key: ${field?.name}`);
    if (isRecord(item) && item[key] !== undefined) return identityOf(item[key]);
    throw badRequestError(`an item of ${field?.name} does not contain declared merge key: ${key}`);
  };
}

function identityOf(value: unknown): unknown {
  return value instanceof ExactInteger ? value.value : value;
}

function directiveOf(item: unknown): unknown {
  return isRecord(item) ? item[DIRECTIVE] : undefined;
}

function isMerged(field: Field | undefined): boolean {
  return field?.facts.patchStrategy?.startsWith("merge") === true;
}

function structIn(field: Field | undefined): Struct | undefined {
  return field === undefined || field.scalar !== undefined || field.shape === "map" ? undefined : field.struct;
}

function isListOrAbsent(value: unknown): value is unknown[] | undefined {
  return value === undefined || Array.isArray(value);
}

function put(object: JsonObject, key: string, value: unknown): void {
  if (value === undefined) delete object[key];
  else setOwn<unknown>(object, key, value);
}
