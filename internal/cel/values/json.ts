import { deepEqual, ExactInteger, isRecord, type JsonObject, own } from "../../api/json.ts";
import { type CelType, DYN, escapeFieldName, formatType, isOptional, paramOf } from "../types.ts";
import { CelList, CelMap, listOf } from "./collections.ts";
import { checkDeadline } from "./deadline.ts";
import { Duration, parseDuration, parseTimestamp, Timestamp } from "./time.ts";
import { CelObject, equals, fail, Optional, typeNameOf, Uint, type Value } from "./values.ts";

/**
 * Shows JSON to expressions as the type says, reading only what they touch. A value that is already CEL's passes
 * through, at any depth. For an optional type, undefined is `optional.none()`.
 */
export function fromJson(json: unknown, type: CelType = DYN): Value {
  if (json instanceof CelObject || json instanceof Uint8Array || typeof json === "bigint") return json;
  if (isOptional(type)) return new Optional(json === undefined ? undefined : fromJson(json, paramOf(type, 0)));
  if (json === undefined || json === null) return null;
  if (type.read !== undefined) return type.read(json);
  const value = read(json, type);
  const expected = type.kind === "object" ? "map" : type.name;
  if (type.kind === "dyn" || typeNameOf(value) === expected) return value;
  return fail(`invalid data, expected ${formatType(type)}, got ${typeNameOf(value)}`);
}

function read(json: unknown, type: CelType): Value {
  if (typeof json === "string") return readText(json, type);
  if (json instanceof ExactInteger) return type.name === "double" ? Number(json) : json.value;
  if (typeof json === "number") {
    return type.name !== "double" && Number.isInteger(json) && Math.abs(json) < 2 ** 63 ? BigInt(json) : json;
  }
  if (Array.isArray(json)) {
    const at = (index: number) => fromJson(json[index], paramOf(type, 0));
    return type.unordered === undefined ? new CelList(json.length, at) : new UnorderedList(json.length, at, type);
  }
  return isRecord(json) ? new JsonMap(json, type) : json === true;
}

function readText(text: string, { kind, name }: CelType): Value {
  if (name === "bytes") return Buffer.from(text, "base64");
  if (kind !== "time") return text;
  if (name === "google.protobuf.Duration") return parseDuration(text);
  return parseTimestamp(text.length === "2000-01-01".length ? `${text}T00:00:00Z` : text);
}

class JsonMap extends CelMap {
  readonly #json: JsonObject;
  readonly #type: CelType;
  #names: string[] | undefined;

  constructor(json: JsonObject, type: CelType) {
    super();
    this.#json = json;
    this.#type = type;
  }

  get size(): number {
    return this.#jsonNames().length;
  }

  #jsonNames(): string[] {
    this.#names ??= Object.keys(this.#json).filter((key) => this.#json[key] !== undefined);
    return this.#names;
  }

  keys(): string[] {
    const { fields } = this.#type;
    if (fields === undefined) return this.#jsonNames();
    return this.#jsonNames().flatMap((name) => {
      const escaped = escapeFieldName(name);
      return escaped !== undefined && fields.has(escaped) ? [escaped] : [];
    });
  }

  get(key: Value): Value | undefined {
    if (typeof key !== "string") return undefined;
    if (this.#type.fields === undefined) {
      const json = own(this.#json, key);
      return json === undefined ? undefined : fromJson(json, paramOf(this.#type, 1));
    }
    const field = this.#type.fields.get(key);
    // A field that is null counts as absent; a map's entry does not.
    const json = field && (own(this.#json, field.jsonName) ?? undefined);
    return json === undefined ? undefined : fromJson(json, field?.type);
  }

  override equals(other: Value): boolean {
    const { fields } = this.#type;
    if (fields === undefined || !(other instanceof JsonMap)) return super.equals(other);
    if (other.size !== this.size) return false;
    // Fields that no expression can name still count.
    return this.#jsonNames().every((name) => {
      const type = fields.get(escapeFieldName(name) ?? "")?.type;
      const [mine, theirs] = [this.#json[name], own(other.#json, name)];
      if (theirs === undefined) return false;
      return type === undefined ? deepEqual(mine, theirs) : equals(fromJson(mine, type), fromJson(theirs, type));
    });
  }
}

/** A list with `x-kubernetes-list-type` set or map. */
class UnorderedList extends CelList {
  readonly #type: CelType;

  constructor(size: number, at: (index: number) => Value, type: CelType) {
    super(size, at);
    this.#type = type;
  }

  #identityOf(item: Value): string {
    const { unordered } = this.#type;
    if (typeof unordered !== "object" || !(item instanceof CelMap)) return fingerprint(item);
    return unordered.mapKeys.map((key) => fingerprint(item.get(escapeFieldName(key) ?? key) ?? null)).join();
  }

  #byIdentity(items: Iterable<Value>): Map<string, Value> {
    return new Map(Array.from(items, (item) => [this.#identityOf(item), item]));
  }

  override equals(other: Value): boolean {
    if (!(other instanceof CelList) || other.size !== this.size) return false;
    const mine = this.#byIdentity(this);
    return [...other].every((item) => {
      const match = mine.get(this.#identityOf(item));
      return match !== undefined && equals(match, item);
    });
  }

  override concat(other: CelList): CelList {
    const { size, at } = listOf([...this.#byIdentity([...this, ...other]).values()]);
    return new UnorderedList(size, at, this.#type);
  }
}

/** Text that equal values share. */
function fingerprint(value: Value): string {
  checkDeadline();
  if (value instanceof CelList) return `[${Array.from(value, fingerprint)}]`;
  if (value instanceof CelMap) {
    return `{${Array.from(value.keys(), (key) => `${fingerprint(key)}:${fingerprint(value.get(key) ?? null)}`).sort()}}`;
  }
  if (value instanceof Duration || value instanceof Timestamp) return `${value.nanos}ns`;
  if (value instanceof Uint) return String(value.value);
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}
