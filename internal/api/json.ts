/** JSON values as the API holds them, and the operations that JavaScript's own get wrong for them. */

export type JsonObject = Record<string, unknown>;

/**
 * An integer past 2^53. It stands where the types say `number`: arithmetic and comparison see the nearest double,
 * while JSON, protobuf and `String` keep every digit.
 */
export class ExactInteger {
  readonly value: bigint;

  constructor(value: bigint) {
    this.value = value;
  }

  valueOf(): number {
    return Number(this.value);
  }

  toString(): string {
    return String(this.value);
  }

  toJSON(): unknown {
    return (JSON as unknown as { rawJSON(text: string): unknown }).rawJSON(String(this.value));
  }
}

export function fromBigInt(value: bigint): number {
  const nearest = Number(value);
  return Number.isSafeInteger(nearest) ? nearest : (new ExactInteger(value) as unknown as number);
}

export function toBigInt(value: number | ExactInteger): bigint {
  return value instanceof ExactInteger ? value.value : BigInt(value);
}

export function isRecord(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactInteger);
}

/** Reads a key that a user chose: `constructor` is absent unless they set it. */
export function own<T>(record: Readonly<Record<string, T>> | undefined | null, key: string): T | undefined {
  return record !== undefined && record !== null && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Writes a key that a user chose: `__proto__` is a key like any other. Spreading is safe too; Object.assign is not. */
export function setOwn<T>(record: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") record[key] = value;
  else Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A deep copy that may be changed. Unlike structuredClone, it keeps exact integers. */
export function clone<T>(value: T): T {
  if (Array.isArray(value)) return value.map(clone) as T;
  if (!isRecord(value)) return value;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) setOwn<unknown>(copy, key, clone(value[key]));
  }
  return copy as T;
}

export function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  if (Array.isArray(value)) for (const item of value) deepFreeze(item);
  else for (const key in value) deepFreeze(value[key]);
  return Object.freeze(value);
}

/** Equal as JSON: the order of keys does not count, and neither do keys set to undefined. */
export function deepEqual(a: unknown, b: unknown): boolean {
  return equal(a, b, isUndefined);
}

/** As `deepEqual`, and null, an empty list and an absent field are all the same, as they are once stored. */
export function semanticEqual(a: unknown, b: unknown): boolean {
  return equal(a, b, isNothing);
}

function isUndefined(value: unknown): boolean {
  return value === undefined;
}

function isNothing(value: unknown): boolean {
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}

function equal(a: unknown, b: unknown, isAbsent: (value: unknown) => boolean): boolean {
  if (a === b || (isAbsent(a) && isAbsent(b))) return true;
  if (a instanceof ExactInteger) return b instanceof ExactInteger && a.value === b.value;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!equal(a[index], b[index], isAbsent)) return false;
    return true;
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  for (const key in a) if (!equal(a[key], own(b, key), isAbsent)) return false;
  for (const key in b) if (!isAbsent(b[key]) && !Object.hasOwn(a, key)) return false;
  return true;
}

/** Orders strings by their UTF-8 bytes, as Go does. JavaScript's own order differs past U+FFFF. */
export function compareBytes(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    const left = a.charCodeAt(index);
    const right = b.charCodeAt(index);
    if (left !== right) return liftSurrogate(left) - liftSurrogate(right);
  }
  return a.length - b.length;
}

function liftSurrogate(unit: number): number {
  return unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit;
}

const MAY_HOLD_LARGE_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;

/** JSON.parse, with int64 values kept exact. */
export function parseJson(text: string): unknown {
  if (!MAY_HOLD_LARGE_INTEGER.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, { source = "" }: { source?: string } = {}) => {
    if (typeof value !== "number" || Number.isSafeInteger(value) || !/^-?\d{16,19}$/.test(source)) return value;
    const exact = BigInt(source);
    return BigInt.asIntN(64, exact) === exact ? new ExactInteger(exact) : value;
  });
}
