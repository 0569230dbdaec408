import { own } from "../api/json.ts";
import { type Checked, check } from "./check/checker.ts";
import { checkLiterals } from "./check/literals.ts";
import { estimateCost, type SizeLookup } from "./cost/estimator.ts";
import { PER_CALL_COST_LIMIT } from "./cost/limits.ts";
import { libraryFor } from "./library/library.ts";
import { plan } from "./run/planner.ts";
import { Run, type Step } from "./run/run.ts";
import type { MacroOptions } from "./syntax/macros.ts";
import { parse } from "./syntax/parser.ts";
import { childrenOf, SourceError } from "./syntax/tree.ts";
import { type CelType, formatType, isSameType, typeAt } from "./types.ts";
import { Cancelled, withDeadline } from "./values/deadline.ts";
import { fromJson } from "./values/json.ts";
import { Failure, fail, type Value } from "./values/values.ts";

/** What an expression may use, besides Kubernetes's libraries. */
export interface Environment extends MacroOptions {
  /** A name may have dots, as `authorizer.requestResource` has. */
  variables: Readonly<Record<string, CelType>>;
  /** If set, the result must be exactly one of these: `dyn` is not enough. */
  resultTypes?: readonly CelType[];
  /** Allows `[1, "a"]`, which CEL does and Kubernetes does not. */
  mixedLiterals?: boolean;
}

export type Compilation =
  | { program: Program; error?: undefined }
  | {
      program?: undefined;
      /** Says where and why, and quotes the line. */
      error: string;
      /** `constants` if it is well typed, but a constant part such as `int("a")` fails. Upstream words that apart. */
      stage: "compilation" | "constants";
    };

export type Evaluation =
  | { value: Value; error?: undefined; cost: number }
  | { value?: undefined; error: string; cost: number /** Past its cost limit or out of time. */; cancelled: boolean };

export function compile(source: string, environment: Environment): Compilation {
  const variables = new Map(Object.entries(environment.variables));
  let stage: "compilation" | "constants" = "compilation";
  try {
    const checked = check(parse(source, environment), { variables, library: libraryFor(environment) });
    checkLiterals(checked, environment.mixedLiterals === true);
    const { resultTypes = [checked.type] } = environment;
    if (!resultTypes.some((type) => isSameType(type, checked.type))) {
      const wanted = resultTypes.map(formatType).join(" or ");
      return { error: `must evaluate to ${wanted} but got ${formatType(checked.type)}`, stage };
    }
    stage = "constants";
    return { program: new Program(checked, variables) };
  } catch (error) {
    if (error instanceof SourceError) return { error: describe(error, source), stage };
    if (error instanceof RangeError) return { error: "the expression nests too deeply: split it up", stage };
    throw error;
  }
}

export class Program {
  /** The type of its result. */
  readonly type: CelType;
  readonly #checked: Checked;
  readonly #variables: ReadonlyMap<string, CelType>;
  readonly #step: Step;

  constructor(checked: Checked, variables: ReadonlyMap<string, CelType>) {
    this.type = checked.type;
    this.#checked = checked;
    this.#variables = variables;
    this.#step = plan(checked);
  }

  /** Whether it mentions this name, as a transition rule does `oldSelf`. */
  uses(variable: string): boolean {
    const mentions = (node: Checked): boolean =>
      node.kind === "name" ? node.name === variable : childrenOf(node).some(mentions);
    return mentions(this.#checked);
  }

  /** The most that a run can cost, up to 2^64. Sizes come from the variables' types, unless `lookUp` gives them. */
  estimateCost(lookUp?: SizeLookup): number {
    return estimateCost(this.#checked, lookUp ?? ((path) => maxSizeAt(this.#variables.get(path[0] ?? ""), path)));
  }

  /** Each input is JSON, read as its declared type (see `fromJson`), or a CEL value. */
  evaluate(inputs: Readonly<Record<string, unknown>>, costLimit = PER_CALL_COST_LIMIT): Evaluation {
    const values = new Map<string, Value>();
    const run = new Run((name) => {
      if (!values.has(name)) {
        if (!Object.hasOwn(inputs, name)) fail(`no such attribute(s): ${name}`);
        values.set(name, fromJson(own(inputs, name), this.#variables.get(name)));
      }
      return values.get(name) ?? null;
    }, costLimit);
    try {
      return { value: withDeadline(() => this.#step(run)), cost: run.cost };
    } catch (error) {
      // A RangeError is a string or a nesting past what V8 holds.
      const cancelled = error instanceof Cancelled || error instanceof RangeError;
      if (cancelled || error instanceof Failure) return { error: error.message, cost: run.cost, cancelled };
      throw error;
    }
  }
}

/**
 * The declared size at a path whose first step stands for `root`, whatever that step is. Upstream estimates a custom
 * resource's rules that way: `program.estimateCost((path) => maxSizeAt(selfType, path))`.
 */
export function maxSizeAt(root: CelType | undefined, path: readonly string[]): number | undefined {
  const type = typeAt(root, path.slice(1));
  return type && (type.maxSize ?? 0);
}

const SHOWN_CHARACTERS = 200;

function describe({ offset, message }: SourceError, source: string): string {
  const lines = source.slice(0, offset).split("\n");
  const before = [...(lines.at(-1) ?? "")];
  const shown = before.slice(-SHOWN_CHARACTERS);
  const after = source.slice(offset, offset + SHOWN_CHARACTERS).split("\n")[0];
  const heading = `ERROR: <input>:${lines.length}:${before.length + 1}: ${message}`;
  return `${heading}\n | ${shown.join("")}${after}\n | ${".".repeat(shown.length)}^`;
}
