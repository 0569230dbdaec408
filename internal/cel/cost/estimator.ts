import type { Checked, CheckedOf } from "../check/checker.ts";
import { ACCUMULATOR } from "../syntax/tree.ts";
import { type CelType, isOptional, paramOf } from "../types.ts";
import { sizeOf } from "../values/values.ts";
import { LIST_COST, MAP_COST } from "./limits.ts";
import { bounded, eitherSize, exactly, type Operand, type Size, UNKNOWN_SIZE } from "./sizes.ts";

/** The most that the value at a path can hold. A path is a variable, then fields, `@items`, `@keys` and `@values`. */
export type SizeLookup = (path: readonly string[]) => number | undefined;

/** What is known of a node before it runs. */
interface Facts {
  cost: number;
  size?: Size;
  path?: readonly string[];
  /** For a list or map that the expression builds. */
  entries?: { isList: boolean; key: Size; value: Size };
}

/** The worst case. Which rules a cluster accepts depends on this figure, so it follows upstream's even where odd. */
export function estimateCost(node: Checked, lookUp: SizeLookup): number {
  return new Estimator(lookUp).factsOf(node).cost;
}

class Estimator {
  readonly #lookUp: SizeLookup;
  readonly #locals: [name: string, facts: Facts][] = [];

  constructor(lookUp: SizeLookup) {
    this.#lookUp = lookUp;
  }

  factsOf(node: Checked): Facts {
    const facts = this.#derive(node);
    const size = facts.size ?? this.#declaredSize(facts.path) ?? sizeOfType(node.type);
    return { ...facts, cost: bounded(facts.cost), size };
  }

  #declaredSize(path: readonly string[] | undefined): Size | undefined {
    const max = path === undefined ? undefined : this.#lookUp(path);
    return max === undefined ? undefined : { min: 0, max };
  }

  #derive(node: Checked): Facts {
    switch (node.kind) {
      case "literal":
        // A type's name is a variable to upstream.
        if (node.type.kind === "type") return { cost: 1, path: [paramOf(node.type, 0).name] };
        return { cost: 0, size: exactly(sizeOf(node.value)) };
      case "name": {
        const local = this.#locals.findLast(([name]) => name === node.name)?.[1];
        if (local === undefined) return { cost: 1, path: [node.name] };
        return { ...local, cost: 1, size: this.#declaredSize(local.path) ?? sizeOfType(node.type) ?? local.size };
      }
      case "select": {
        const { cost, path = [] } = this.factsOf(node.operand);
        if (node.testOnly) return { cost };
        const isCharged = node.operand.type.kind === "map" || node.operand.type.kind === "object";
        return { cost: cost + Number(isCharged), path: [...path, node.field] };
      }
      case "call":
        return this.#call(node);
      case "list": {
        const items = node.items.map(({ value }) => this.factsOf(value));
        const entries = { isList: true, key: exactly(1), value: anySizeOf(items) };
        return { cost: LIST_COST + totalOf(items), size: exactly(items.length), entries };
      }
      case "map": {
        const keys = node.entries.map(({ key }) => this.factsOf(key));
        const values = node.entries.map(({ value }) => this.factsOf(value));
        const entries = { isList: false, key: anySizeOf(keys), value: anySizeOf(values) };
        return { cost: MAP_COST + totalOf(keys) + totalOf(values), size: exactly(keys.length), entries };
      }
      case "bind": {
        const value = this.factsOf(node.value);
        const { cost, size, entries } = this.#within([[node.name, value]], node.body);
        return { cost: LIST_COST + value.cost + cost, size, entries };
      }
      case "fold":
        return this.#fold(node);
    }
  }

  #within(locals: [string, Facts][], node: Checked): Facts {
    this.#locals.push(...locals);
    const facts = this.factsOf(node);
    this.#locals.length -= locals.length;
    return facts;
  }

  #call(node: CheckedOf<"call">): Facts {
    const args = node.args.map((it) => this.factsOf(it));
    const [first = { cost: 0 }, second = first, third = first] = args;
    if (node.name === "_&&_" || node.name === "_||_") return { cost: totalOf(args) };
    if (node.name === "dyn") return { cost: first.cost + 1, size: first.size, entries: first.entries };
    if (node.name === "_?_:_") {
      const cost = first.cost + Math.max(second.cost, third.cost);
      return { cost, size: anySizeOf([second, third]), entries: eitherEntries(second, third) };
    }
    const operands = node.args.map((it, index) => this.#operandOf(it, args[index] as Facts));
    const estimates = (node.overloads ?? [undefined]).map((it) => it?.estimate?.(...operands) ?? { cost: 1 });
    const cost = totalOf(args) + Math.max(...estimates.map((it) => it.cost));
    const holder = operands[0]?.type;
    if (node.name === "_[_]" && holder !== undefined && !isOptional(holder)) {
      const path = [...(first.path ?? []), holder.kind === "list" ? "@items" : "@values"];
      return { cost, path, size: first.entries?.value };
    }
    const sizes = estimates.flatMap(({ size }) => size ?? []);
    const entries = node.name === "_+_" ? eitherEntries(first, second) : undefined;
    return { cost, size: sizes.length === 0 ? undefined : sizes.reduce(eitherSize), entries };
  }

  #operandOf(node: Checked, { size, path }: Facts): Operand {
    return {
      type: node.type,
      size: size ?? UNKNOWN_SIZE,
      hasKnownSize: size !== undefined,
      itemSize: this.#declaredSize(path && [...path, "@items"]) ?? UNKNOWN_SIZE,
      constant: node.kind === "literal" ? node.value : undefined,
    };
  }

  #fold(node: CheckedOf<"fold">): Facts {
    const [range, initial] = [this.factsOf(node.range), this.factsOf(node.initial)];
    const isList = range.entries?.isList ?? node.range.type.kind === "list";
    const below = (step: string, size?: Size): Facts => ({ cost: 0, size, path: [...(range.path ?? []), step] });
    const key = below(isList ? "@indices" : "@keys", range.entries?.key);
    const value = below(isList ? "@items" : "@values", range.entries?.value);
    const variables = node.names.length === 1 && isList ? [value] : [key, value];
    const sum: [string, Facts] = [ACCUMULATOR, initial];
    const locals = [sum, ...node.names.map((name, index): [string, Facts] => [name, variables[index] as Facts])];
    const [condition, step] = [this.#within(locals, node.condition), this.#within(locals, node.step)];
    const count = range.size ?? UNKNOWN_SIZE;
    const cost = totalOf([range, initial, this.#within([sum], node.result)]) + count.max * totalOf([condition, step]);
    return node.initial.kind === "literal"
      ? { cost, size: initial.size }
      : { cost, size: count, entries: step.entries };
  }
}

function totalOf(all: Facts[]): number {
  return all.reduce((total, { cost }) => total + cost, 0);
}

function anySizeOf(all: Facts[]): Size {
  return all.length === 0 ? exactly(0) : all.map(({ size }) => size ?? UNKNOWN_SIZE).reduce(eitherSize);
}

function eitherEntries({ entries: a }: Facts, { entries: b }: Facts): Facts["entries"] {
  return a && b && { isList: a.isList, key: eitherSize(a.key, b.key), value: eitherSize(a.value, b.value) };
}

function sizeOfType(type: CelType): Size | undefined {
  if (isOptional(type)) return sizeOfType(paramOf(type, 0));
  const isFixed = type.kind === "time" || (type.kind === "scalar" && type.name !== "string" && type.name !== "bytes");
  return isFixed ? exactly(1) : undefined;
}
