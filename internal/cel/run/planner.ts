import type { Checked, CheckedOf } from "../check/checker.ts";
import { atSource } from "../check/literals.ts";
import { LIST_COST, MAP_COST } from "../cost/limits.ts";
import { compileRegex } from "../library/regex.ts";
import { ACCUMULATOR, SourceError } from "../syntax/tree.ts";
import { CelList, EntryMap, keyIdentity, listOf } from "../values/collections.ts";
import { fail, Optional, typeNameOf, Uint, type Value } from "../values/values.ts";
import { access, isPresent } from "./access.ts";
import { asBool, callStep, logicalStep, notStrictlyFalseStep } from "./calls.ts";
import { bindStep, foldStep, GrowingList } from "./fold.ts";
import { orThrow, Run, type Step } from "./run.ts";

const CONVERSIONS = new Set("bool bytes double duration dyn int string timestamp type uint".split(" "));
const REGEX_FUNCTIONS = new Set(["matches", "find", "findAll"]);

/** Turns a checked tree into closures. What upstream works out beforehand is worked out here too, and is free. */
export function plan(node: Checked): Step {
  return new Planner().plan(node);
}

class Planner {
  readonly #constants = new Map<Step, Value>();
  /** Innermost last. */
  readonly #locals: [name: string, slot: number][] = [];
  #slots = 0;

  plan(node: Checked): Step {
    const step = this.#unmetered(node);
    if (!startsChain(node)) return step;
    return (run) => {
      run.charge(1);
      return step(run);
    };
  }

  /** A chain such as `a.b[c]` costs 1 for each link, and 1 to start, unless it is a branch, a key or in `has`. */
  #unmetered(node: Checked): Step {
    switch (node.kind) {
      case "literal":
        return this.#constant(node.value);
      case "name":
        return this.#name(node.name);
      case "select": {
        const [operand, { field }] = [this.#unmetered(node.operand), node];
        if (!node.testOnly) return (run) => access(run, operand(run), field, false);
        const cost = isRootedInChoice(node.operand) ? 0 : 1;
        return (run) => {
          run.charge(cost);
          return isPresent(operand(run), field);
        };
      }
      case "call":
        return this.#call(node);
      case "list":
        return this.#list(node);
      case "map":
        return this.#map(node);
      case "bind": {
        const [value, slot] = [this.plan(node.value), this.#slots];
        return this.#within([node.name], () => bindStep(value, this.plan(node.body), slot));
      }
      case "fold":
        return this.#fold(node);
    }
  }

  #constant(value: Value): Step {
    const step = () => value;
    this.#constants.set(step, value);
    return step;
  }

  #folded(node: Checked, step: Step, inputs: Step[]): Step {
    if (!inputs.every((input) => this.#constants.has(input))) return step;
    return this.#constant(atSource(node, () => step(new Run(fail, Number.POSITIVE_INFINITY))));
  }

  #name(name: string): Step {
    const slot = this.#locals.findLast(([local]) => local === name)?.[1];
    if (slot === undefined) return (run) => run.variable(name);
    return ({ slots }) => {
      const held = slots[slot] ?? null;
      return typeof held === "function" ? held() : orThrow(held);
    };
  }

  #within(names: string[], build: () => Step): Step {
    for (const name of names) this.#locals.push([name, this.#slots++]);
    const step = build();
    this.#locals.length -= names.length;
    return step;
  }

  #call(node: CheckedOf<"call">): Step {
    const { name, overloads = [] } = node;
    const isChained = (index: number) => isLink(node) || (name === "_?_:_" && index > 0);
    const args = node.args.map((it, index) => (isChained(index) ? this.#unmetered(it) : this.plan(it)));
    const [first, second, third] = args as [Step, Step, Step];
    const constant = this.#constants.get(second);
    if (isLink(node) && constant !== undefined && !isKeyLike(constant)) {
      throw new SourceError(node.offset, `a value of type ${typeNameOf(constant)} cannot be a key`);
    }
    if (isLink(node)) return (run) => access(run, first(run), second(run), name !== "_[_]");
    if (name === "_?_:_") return (run) => (asBool(first(run)) ? second(run) : third(run));
    if (name === "_&&_" || name === "_||_") return logicalStep(name === "_||_", first, second);
    if (name === "@not_strictly_false") return notStrictlyFalseStep(first);
    if (name === "or" || name === "orValue") {
      return (run) => {
        const held = first(run);
        if (!(held instanceof Optional)) return held;
        return held.value === undefined ? second(run) : name === "or" ? held : held.value;
      };
    }
    if (name === "@in" && constant instanceof CelList && [...constant].every(isKeyLike)) {
      if (constant.size === 0) return this.#constant(false);
      const members = new Set(Array.from(constant, keyIdentity));
      return (run) => members.has(keyIdentity(first(run)));
    }
    if (REGEX_FUNCTIONS.has(name) && typeof constant === "string") atSource(node, () => compileRegex(constant));
    const step = callStep(name, overloads, args);
    return CONVERSIONS.has(name) ? this.#folded(node, step, args) : step;
  }

  #list(node: CheckedOf<"list">): Step {
    const items = node.items.map(({ value, optional }) => ({ value: this.plan(value), optional }));
    const step: Step = (run) => {
      run.charge(LIST_COST);
      const values = items.map(({ value, optional }) => elementOf(value(run), optional));
      return listOf(values.filter((it) => it !== undefined));
    };
    const inputs = items.map(({ value }) => value);
    return this.#folded(node, step, inputs);
  }

  #map(node: CheckedOf<"map">): Step {
    const entries = node.entries.map((it) => ({ ...it, key: this.plan(it.key), value: this.plan(it.value) }));
    const step: Step = (run) => {
      run.charge(MAP_COST);
      const map = new EntryMap();
      for (const entry of entries) {
        const [key, value] = [entry.key(run), elementOf(entry.value(run), entry.optional)];
        if (value !== undefined) map.set(key, value);
      }
      return map;
    };
    const inputs = entries.flatMap(({ key, value }) => [key, value]);
    return this.#folded(node, step, inputs);
  }

  #fold(node: CheckedOf<"fold">): Step {
    const range = this.plan(node.range);
    const { kind } = node.initial;
    // A list or map is filled in place, so each run needs its own.
    const initial: Step =
      kind === "list" ? () => new GrowingList() : kind === "map" ? () => new EntryMap() : this.plan(node.initial);
    const slot = this.#slots;
    return this.#within([ACCUMULATOR, ...node.names], () => {
      const [condition, step, result] = [this.plan(node.condition), this.plan(node.step), this.plan(node.result)];
      return foldStep({ range, initial, condition, step, result }, slot, node.names.length);
    });
  }
}

function isLink(node: Checked): node is CheckedOf<"call"> & { name: "_[_]" | "_[?_]" | "_?._" } {
  return node.kind === "call" && (node.name === "_[_]" || node.name === "_[?_]" || node.name === "_?._");
}

function startsChain(node: Checked): boolean {
  if (node.kind === "name") return true;
  const operand = node.kind === "select" && !node.testOnly ? node.operand : isLink(node) ? node.args[0] : undefined;
  return operand !== undefined && !isRootedInChoice(operand);
}

function isRootedInChoice(node: Checked | undefined): boolean {
  if (node?.kind === "select") return isRootedInChoice(node.operand);
  return node?.kind === "call" && (node.name === "_?_:_" || (isLink(node) && isRootedInChoice(node.args[0])));
}

function isKeyLike(value: Value): boolean {
  return typeof value !== "object" || value instanceof Uint;
}

function elementOf(value: Value, optional: boolean): Value | undefined {
  if (!optional) return value;
  return value instanceof Optional ? value.value : fail(`expected an optional after ?, got ${typeNameOf(value)}`);
}
