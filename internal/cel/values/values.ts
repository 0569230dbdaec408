import { checkDeadline } from "./deadline.ts";

/** What expressions compute with. An int is a bigint, a double a number, and bytes are a Uint8Array. */
export type Value = null | boolean | bigint | number | string | Uint8Array | CelObject;

/** An expression's own failure, such as a missing key. It is no `Error`: `||` may drop thousands, and stacks are slow. */
export class Failure {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

export function fail(message: string): never {
  throw new Failure(message);
}

/** Every value that JavaScript has no primitive for. */
export abstract class CelObject {
  abstract readonly typeName: string;
  /** What cost formulas take as its size. */
  abstract readonly size: number;
  abstract equals(other: Value): boolean;
}

/** A value of a library's type, such as a quantity: what it holds, and an identity that equal ones share. */
export class Boxed<T> extends CelObject {
  readonly typeName: string;
  readonly size: number;
  readonly content: T;
  readonly #identity: unknown;

  constructor(typeName: string, content: T, identity: unknown = content, size = 1) {
    super();
    this.typeName = typeName;
    this.content = content;
    this.#identity = identity;
    this.size = size;
  }

  equals(other: Value): boolean {
    return other instanceof Boxed && other.typeName === this.typeName && other.#identity === this.#identity;
  }
}

export class Uint extends CelObject {
  readonly typeName = "uint";
  readonly size = 1;
  readonly value: bigint;

  constructor(value: bigint) {
    super();
    this.value = value;
  }

  equals(other: Value): boolean {
    return compareNumbers(this, other) === 0;
  }
}

export class Optional extends CelObject {
  static readonly NONE = new Optional(undefined);
  readonly typeName = "optional_type";
  readonly value: Value | undefined;

  constructor(value: Value | undefined) {
    super();
    this.value = value;
  }

  get size(): number {
    return this.value === undefined ? 1 : sizeOf(this.value);
  }

  equals(other: Value): boolean {
    if (!(other instanceof Optional)) return false;
    return this.value === undefined || other.value === undefined
      ? this.value === other.value
      : equals(this.value, other.value);
  }
}

export function typeValue(name: string): Boxed<string> {
  return new Boxed("type", name);
}

export function typeNameOf(value: Value): string {
  switch (typeof value) {
    case "boolean":
      return "bool";
    case "bigint":
      return "int";
    case "number":
      return "double";
    case "string":
      return "string";
    default:
      return value === null ? "null_type" : value instanceof Uint8Array ? "bytes" : value.typeName;
  }
}

export function equals(a: Value, b: Value): boolean {
  checkDeadline();
  if (a instanceof CelObject) return b !== null && a.equals(b);
  if (a instanceof Uint8Array) return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  return a === b || compareNumbers(a, b) === 0;
}

/** Orders ints, uints and doubles among each other. NaN if either is NaN, or no number. */
export function compareNumbers(a: Value, b: Value): number {
  let left = a instanceof Uint ? a.value : a;
  let right = b instanceof Uint ? b.value : b;
  if (!isNumeric(left) || !isNumeric(right)) return Number.NaN;
  // Upstream rounds an integer to a double before it compares the two.
  if (typeof left !== typeof right) [left, right] = [Number(left), Number(right)];
  return left < right ? -1 : left > right ? 1 : left === right ? 0 : Number.NaN;
}

function isNumeric(value: Value): value is bigint | number {
  return typeof value === "bigint" || typeof value === "number";
}

/** Code points, bytes or items; 1 for whatever has no length. */
export function sizeOf(value: Value): number {
  if (typeof value === "string") return codePointCount(value);
  return value instanceof Uint8Array ? value.length : value instanceof CelObject ? value.size : 1;
}

export function hasSurrogates(text: string): boolean {
  return /[\ud800-\udfff]/.test(text);
}

function codePointCount(text: string): number {
  if (!hasSurrogates(text)) return text.length;
  let count = 0;
  for (const _ of text) count++;
  return count;
}
