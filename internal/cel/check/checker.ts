import type { Library, Overload } from "../library/overload.ts";
import { ACCUMULATOR, childrenOf, type Expr, SourceError, type Tree } from "../syntax/tree.ts";
import * as types from "../types.ts";
import { BOOL, type CelType, DYN, formatType, isOptional, isSameType, optionalType, paramOf } from "../types.ts";
import { typeNameOf, typeValue } from "../values/values.ts";
import { isOpen, Unifier } from "./unifier.ts";

/** A tree with each node's type, and for a call the overloads that its arguments could fit. */
export type Checked = Tree<{ type: CelType; overloads?: readonly Overload[] }>;
export type CheckedOf<Kind extends Checked["kind"]> = Extract<Checked, { kind: Kind }>;
type ExprOf<Kind extends Expr["kind"]> = Extract<Expr, { kind: Kind }>;

export interface Declarations {
  variables: ReadonlyMap<string, CelType>;
  library: Library;
}

export function check(expr: Expr, declarations: Declarations): Checked {
  const unifier = new Unifier();
  const checked = new Checker(declarations, unifier).check(expr);
  const settle = (node: Checked): void => {
    node.type = unifier.resolve(node.type, DYN);
    childrenOf(node).forEach(settle);
  };
  settle(checked);
  return checked;
}

const STEPS_PER_NODE = 15;

class Checker {
  readonly #declared: Declarations;
  readonly #unifier: Unifier;
  /** Innermost last. */
  readonly #locals: [name: string, type: CelType][] = [];

  constructor(declarations: Declarations, unifier: Unifier) {
    this.#declared = declarations;
    this.#unifier = unifier;
  }

  check(expr: Expr): Checked {
    this.#unifier.spend(STEPS_PER_NODE);
    switch (expr.kind) {
      case "literal":
        return { ...expr, type: this.#declared.library.types.get(typeNameOf(expr.value)) ?? DYN };
      case "name":
        return this.#lookUp(expr.name, expr.offset) ?? undeclared(expr.name, expr.offset);
      case "select":
        return this.#select(expr);
      case "call":
        return this.#call(expr);
      case "list":
        return this.#list(expr);
      case "map":
        return this.#map(expr);
      case "bind": {
        const value = this.check(expr.value);
        const body = this.#within([[expr.name, value.type]], expr.body);
        return { ...expr, value, body, type: this.#unifier.resolve(body.type) };
      }
      case "fold":
        return this.#fold(expr);
    }
  }

  #lookUp(written: string, offset: number): Checked | undefined {
    const name = written.replace(/^\./, "");
    const type = this.#locals.findLast(([local]) => local === name)?.[1] ?? this.#declared.variables.get(name);
    if (type !== undefined) return { kind: "name", offset, name, type };
    const named = this.#declared.library.types.get(name);
    return named && { kind: "literal", offset, value: typeValue(name), type: types.typeOfType(named) };
  }

  #within(locals: [string, CelType][], expr: Expr): Checked {
    this.#locals.push(...locals);
    const checked = this.check(expr);
    this.#locals.length -= locals.length;
    return checked;
  }

  #select(expr: ExprOf<"select">): Checked {
    const dotted = dottedName(expr);
    const declared = dotted === undefined ? undefined : this.#lookUp(dotted, expr.offset);
    if (declared !== undefined) return declared;
    const operand = this.check(expr.operand);
    const type = this.#fieldType(operand, expr.field, expr.offset, false);
    return { ...expr, operand, type: expr.testOnly ? BOOL : type };
  }

  #fieldType(operand: Checked, field: string, offset: number, optionally: boolean): CelType {
    const outer = this.#unifier.resolve(operand.type);
    const holder = isOptional(outer) ? paramOf(outer, 0) : outer;
    let type: CelType | undefined = DYN;
    if (holder.kind === "map") type = paramOf(holder, 1);
    else if (holder.kind === "object") type = holder.fields?.get(field)?.type;
    else if (isOpen(holder)) this.#unifier.unify([DYN], [holder]);
    else throw new SourceError(offset, `type '${formatType(holder)}' does not support field selection`);
    if (type === undefined) throw new SourceError(offset, `undefined field '${field}'`);
    return optionally || isOptional(outer) ? optionalType(type) : type;
  }

  #call(expr: ExprOf<"call">): Checked {
    const { functions } = this.#declared.library;
    const prefix = expr.isMethod ? dottedName(expr.args[0]) : undefined;
    // `sets.contains(a, b)` is a function with a dot in its name.
    if (prefix !== undefined && functions.has(`${prefix}.${expr.name}`.replace(/^\./, ""))) {
      return this.#call({ ...expr, name: `${prefix}.${expr.name}`, isMethod: false, args: expr.args.slice(1) });
    }
    const name = expr.name.replace(/^\./, "");
    const candidates = functions.get(name);
    if (candidates === undefined && name !== "_?._") undeclared(name, expr.offset);
    const args = expr.args.map((it) => this.check(it));
    if (candidates !== undefined) return { ...expr, name, args, ...this.#choose(expr, candidates, args) };
    const [operand, field] = args as [Checked, CheckedOf<"literal">];
    return { ...expr, args, type: this.#fieldType(operand, String(field.value), expr.offset, true) };
  }

  #choose(expr: ExprOf<"call">, candidates: readonly Overload[], args: Checked[]) {
    const argumentTypes = args.map(({ type }) => type);
    const overloads: Overload[] = [];
    let type: CelType | undefined;
    for (const overload of candidates) {
      if (overload.isMethod !== expr.isMethod || overload.params.length !== args.length) continue;
      const [result = DYN, ...params] = this.#unifier.instantiate([overload.result, ...overload.params]);
      if (!this.#unifier.unify(argumentTypes, params)) continue;
      overloads.push(overload);
      const resolved = this.#unifier.resolve(result);
      type = type === undefined || isSameType(type, resolved) ? resolved : DYN;
    }
    if (type !== undefined) return { type, overloads };
    const shown = argumentTypes.map((it) => formatType(this.#unifier.resolve(it)));
    const signature = `${expr.isMethod ? `${shown.shift()}.` : ""}(${shown.join(", ")})`;
    throw new SourceError(expr.offset, `found no matching overload for '${expr.name}' applied to '${signature}'`);
  }

  #list(expr: ExprOf<"list">): Checked {
    let itemType: CelType | undefined;
    const items = expr.items.map(({ value: item, optional }) => {
      const value = this.check(item);
      itemType = this.#unifier.join(itemType, this.#elementType(value, optional));
      return { value, optional };
    });
    return { ...expr, items, type: types.listType(itemType ?? this.#unifier.fresh()) };
  }

  #map(expr: ExprOf<"map">): Checked {
    let keyType: CelType | undefined;
    let valueType: CelType | undefined;
    const entries = expr.entries.map((entry) => {
      const [key, value] = [this.check(entry.key), this.check(entry.value)];
      keyType = this.#unifier.join(keyType, key.type);
      valueType = this.#unifier.join(valueType, this.#elementType(value, entry.optional));
      return { key, value, optional: entry.optional };
    });
    const type = types.mapType(keyType ?? this.#unifier.fresh(), valueType ?? this.#unifier.fresh());
    return { ...expr, entries, type };
  }

  #elementType({ type, offset }: Checked, optional: boolean): CelType {
    if (!optional || type.kind === "dyn") return type;
    if (isOptional(type)) return paramOf(type, 0);
    throw mismatch(offset, optionalType(type), type);
  }

  #fold(expr: ExprOf<"fold">): Checked {
    const [range, initial] = [this.check(expr.range), this.check(expr.initial)];
    const rangeType = this.#unifier.resolve(range.type);
    if (isOpen(rangeType)) this.#unifier.unify([DYN], [rangeType]);
    else if (rangeType.kind !== "list" && rangeType.kind !== "map") {
      const problem = `expression of type '${formatType(rangeType)}' cannot be range of a comprehension`;
      throw new SourceError(range.offset, `${problem} (must be list, map, or dynamic)`);
    }
    const isIndexed = rangeType.kind === "list" && expr.names.length === 2;
    const variableTypes = isIndexed ? [types.INT, ...rangeType.params] : rangeType.params;
    const sum: [string, CelType] = [ACCUMULATOR, initial.type];
    const locals = [sum, ...expr.names.map((name, index): [string, CelType] => [name, variableTypes[index] ?? DYN])];
    const [condition, step] = [this.#within(locals, expr.condition), this.#within(locals, expr.step)];
    if (!this.#unifier.unify([initial.type], [step.type])) throw mismatch(step.offset, initial.type, step.type);
    const result = this.#within([sum], expr.result);
    return { ...expr, range, initial, condition, step, result, type: this.#unifier.resolve(result.type) };
  }
}

function dottedName(expr: Expr | undefined): string | undefined {
  if (expr?.kind === "name") return expr.name;
  if (expr?.kind !== "select" || expr.testOnly) return undefined;
  const prefix = dottedName(expr.operand);
  return prefix && `${prefix}.${expr.field}`;
}

function undeclared(name: string, offset: number): never {
  throw new SourceError(offset, `undeclared reference to '${name}'`);
}

export function mismatch(offset: number, wanted: CelType, found: CelType): SourceError {
  return new SourceError(offset, `expected type '${formatType(wanted)}' but found '${formatType(found)}'`);
}
