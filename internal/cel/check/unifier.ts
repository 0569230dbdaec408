import { SourceError } from "../syntax/tree.ts";
import { type CelType, DYN, isSameType, paramOf, typeParameter } from "../types.ts";

// A few macros in a row can double a type, or the tree, at each step.
const MAX_STEPS = 3_000_000;

/** Finds what the type parameters of one expression stand for. */
export class Unifier {
  readonly #bindings = new Map<string, CelType>();
  #undo: [name: string, before: CelType | undefined][] = [];
  #variables = 0;
  #steps = 0;

  /** Counts work, and refuses an expression that takes too much. */
  spend(steps = 1): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new SourceError(0, "the expression is too complex to check: split it up");
  }

  fresh(): CelType {
    return typeParameter(`_var${this.#variables++}`);
  }

  /** A signature's types, with new variables for its parameters. */
  instantiate(types: readonly CelType[]): CelType[] {
    const suffix = this.#variables++;
    const rename = (type: CelType): CelType => {
      if (type.kind === "parameter") return typeParameter(`${type.name}${suffix}`);
      return type.params.length === 0 ? type : { ...type, params: type.params.map(rename) };
    };
    return types.map(rename);
  }

  /** Whether each type fits its counterpart. Only if all do is anything learnt. */
  unify(actual: readonly CelType[], wanted: readonly CelType[]): boolean {
    this.#undo = [];
    if (this.#allFit(actual, wanted)) return true;
    for (const [name, before] of this.#undo.reverse()) {
      if (before === undefined) this.#bindings.delete(name);
      else this.#bindings.set(name, before);
    }
    return false;
  }

  /** With what is known filled in. What is still open becomes `unknown`, if given. */
  resolve(type: CelType, unknown?: CelType): CelType {
    this.spend();
    if (type.kind === "parameter") {
      const bound = this.#bindings.get(type.name);
      return bound === undefined ? (unknown ?? type) : this.resolve(bound, unknown);
    }
    const params = type.params.map((it) => this.resolve(it, unknown));
    return params.every((it, index) => it === type.params[index]) ? type : { ...type, params };
  }

  /** The type of a collection that holds both. */
  join(previous: CelType | undefined, next: CelType): CelType {
    if (previous === undefined) return next;
    return this.unify([previous], [next]) ? moreGeneral(previous, next) : DYN;
  }

  #allFit(actual: readonly CelType[], wanted: readonly CelType[]): boolean {
    return actual.length === wanted.length && actual.every((it, index) => this.#fits(it, wanted[index] as CelType));
  }

  #fits(a: CelType, b: CelType): boolean {
    this.spend();
    if (b.kind === "parameter") {
      if (this.#standsFor(b, a)) return true;
      if (this.#bindings.has(b.name)) return false;
    }
    if (a.kind === "parameter") return this.#standsFor(a, b);
    if (a.kind === "dyn" || b.kind === "dyn") return true;
    if (a.kind === "null" || b.kind === "null") return isNullable(a) && isNullable(b);
    return a.kind === b.kind && (a.kind === "type" || (a.name === b.name && this.#allFit(a.params, b.params)));
  }

  #standsFor(parameter: CelType, type: CelType): boolean {
    const bound = this.#bindings.get(parameter.name);
    if (isSameType(type, parameter) || (bound !== undefined && isSameType(type, bound))) return true;
    if (bound !== undefined && !this.#fits(type, bound)) return false;
    const widened = bound === undefined ? type : moreGeneral(type, bound);
    if (this.#occursIn(parameter, widened)) return bound !== undefined;
    this.#undo.push([parameter.name, bound]);
    this.#bindings.set(parameter.name, widened);
    return true;
  }

  #occursIn(parameter: CelType, type: CelType): boolean {
    this.spend();
    if (type.kind !== "parameter") return type.params.some((it) => this.#occursIn(parameter, it));
    const bound = this.#bindings.get(type.name);
    return type.name === parameter.name || (bound !== undefined && this.#occursIn(parameter, bound));
  }
}

function isNullable({ kind }: CelType): boolean {
  return kind === "null" || kind === "object" || kind === "opaque" || kind === "time";
}

function moreGeneral(a: CelType, b: CelType): CelType {
  return covers(a, b) ? a : b;
}

export function isOpen({ kind }: CelType): boolean {
  return kind === "dyn" || kind === "parameter";
}

function covers(a: CelType, b: CelType): boolean {
  if (isOpen(a) || isOpen(b)) return isOpen(a);
  if (a.kind !== b.kind || a.name !== b.name) return false;
  return a.kind === "type" || a.params.every((it, index) => covers(it, paramOf(b, index)));
}
