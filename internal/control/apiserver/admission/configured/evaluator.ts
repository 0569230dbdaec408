import { setImmediate } from "node:timers/promises";
import { compileAdmissionExpression, type ExpressionScope, type ExpressionUse } from "../../../../cel/admission.ts";
import * as cel from "../../../../cel/index.ts";
import type { AuthorizerBridge } from "./authorizer-bridge.ts";

export type Expression = cel.Compilation & { source: string };

export type Outcome = { value: cel.Value; error?: undefined } | { value?: undefined; error: string };

export interface EvaluatorOptions {
  inputs: Readonly<Record<string, unknown>>;
  budget: number;
  variables?: ReadonlyMap<string, Expression>;
  /** Without it, the expressions have no `authorizer`. */
  authorizer?: AuthorizerBridge;
  signal: AbortSignal;
}

export class OutOfBudget extends Error {
  constructor() {
    super("validation failed due to running out of cost budget, no further validation rules will be run");
  }
}

// Some milliseconds' work.
const COST_BETWEEN_PAUSES = 50_000;

export function compileStored(source: string, use: ExpressionUse, scope: ExpressionScope): Expression {
  return { ...compileAdmissionExpression(source, use, { ...scope, stored: true }), source };
}

/** Runs expressions that share their inputs, their variables and a budget. */
export class Evaluator {
  remainingBudget: number;
  readonly #options: EvaluatorOptions;
  readonly #inputs: Record<string, unknown>;
  #costSincePause = 0;

  constructor(options: EvaluatorOptions) {
    this.#options = options;
    this.remainingBudget = options.budget;
    const variables = new LazyVariables(options.variables ?? new Map(), (expression) => this.#run(expression));
    this.#inputs = { ...options.inputs, ...options.authorizer?.inputs, variables };
  }

  /** Throws `OutOfBudget`. */
  async evaluate(expression: Expression): Promise<Outcome> {
    const { authorizer, signal } = this.#options;
    if (expression.program === undefined)
      return { error: `compilation error: compilation failed: ${expression.error}` };
    if (this.#costSincePause > COST_BETWEEN_PAUSES) {
      this.#costSincePause = 0;
      await setImmediate();
      signal.throwIfAborted();
    }
    const run = (): Outcome => this.#run(expression);
    const outcome = authorizer ? await authorizer.run(run) : run();
    if (outcome.error === undefined) return outcome;
    return { error: `expression '${expression.source}' resulted in error: ${outcome.error}` };
  }

  #run({ program, error }: Expression): Outcome {
    if (program === undefined) return { error };
    const evaluation = program.evaluate(this.#inputs);
    this.remainingBudget -= evaluation.cost;
    this.#costSincePause += evaluation.cost;
    if (this.remainingBudget < 0) throw new OutOfBudget();
    return evaluation;
  }
}

/** Each is run when it is first read, and only once. */
class LazyVariables extends cel.CelMap {
  readonly #expressions: ReadonlyMap<string, Expression>;
  readonly #run: (expression: Expression) => Outcome;
  readonly #outcomes = new Map<string, Outcome>();

  constructor(expressions: ReadonlyMap<string, Expression>, run: (expression: Expression) => Outcome) {
    super();
    this.#expressions = expressions;
    this.#run = run;
  }

  get size(): number {
    return this.#expressions.size;
  }

  keys(): Iterable<string> {
    return this.#expressions.keys();
  }

  get(name: cel.Value): cel.Value | undefined {
    const expression = typeof name === "string" ? this.#expressions.get(name) : undefined;
    if (typeof name !== "string" || expression === undefined) return undefined;
    const outcome = this.#outcomes.get(name) ?? this.#evaluate(name, expression);
    if (outcome.error === undefined) return outcome.value;
    return cel.fail(`composited variable "${name}" fails to evaluate: ${outcome.error}`);
  }

  #evaluate(name: string, expression: Expression): Outcome {
    // Through `dyn(variables)`, one can name itself.
    this.#outcomes.set(name, { error: "it depends on itself" });
    try {
      const outcome = this.#run(expression);
      this.#outcomes.set(name, outcome);
      return outcome;
    } catch (error) {
      this.#outcomes.delete(name);
      throw error;
    }
  }
}
