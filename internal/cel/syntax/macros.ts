import { ACCUMULATOR, call, type Expr, literal, method, SourceError } from "./tree.ts";

export interface MacroOptions {
  /** Adds `cel.bind(name, value, body)`, which device selectors have. */
  bindings?: boolean;
  /**
   * Adds what is new in 1.34: `sort`, `sortBy`, `distinct`, `flatten`, `reverse`, `slice` and `lists.range`. Upstream
   * runs stored expressions with these, but refuses them in new ones, so that a cluster can go back to 1.33.
   */
  stored?: boolean;
}

/** Rewrites a call that is a macro, and returns any other as it is. The shapes decide costs, so they are upstream's. */
export function expandMacro(expr: Expr, options: MacroOptions): Expr {
  if (expr.kind !== "call") return expr;
  const { name, offset, isMethod } = expr;
  const [target, ...args] = expr.args;
  if (target === undefined) return expr;
  if (!isMethod) return name === "has" && args.length === 0 ? presenceTest(target) : expr;
  const [first, second, third] = args;
  if (first === undefined || second === undefined) return expr;
  if (name === "bind" && options.bindings && target.kind === "name" && target.name === "cel") {
    return third === undefined || args.length > 3 ? expr : bind(offset, nameOf(first), second, third);
  }
  if (args.length === 2) {
    if (name === "optMap" || name === "optFlatMap") return optionalMap(offset, name, target, nameOf(first), second);
    if (name === "sortBy" && options.stored) return sortBy(offset, target, first, second);
  }
  return comprehension(offset, name, target, args) ?? expr;
}

/** For each comprehension, how many variables it takes with how many arguments. */
const VARIABLE_COUNTS: Readonly<Record<string, number>> = {
  "all/2": 1,
  "all/3": 2,
  "exists/2": 1,
  "exists/3": 2,
  "exists_one/2": 1,
  "exists_one/3": 2,
  "existsOne/3": 2,
  "filter/2": 1,
  "map/2": 1,
  "map/3": 1,
  "transformList/3": 2,
  "transformList/4": 2,
  "transformMap/3": 2,
  "transformMap/4": 2,
  "transformMapEntry/3": 2,
  "transformMapEntry/4": 2,
};

function comprehension(offset: number, name: string, range: Expr, args: Expr[]): Expr | undefined {
  const count = VARIABLE_COUNTS[`${name}/${args.length}`];
  if (count === undefined) return undefined;
  const names = args.slice(0, count).map(nameOf);
  if (names[0] === names[1]) throw new SourceError(offset, `duplicate variable name: ${names[0]}`);
  if (names.includes("__result__")) throw new SourceError(offset, "a variable may not be named __result__");
  const [variable, body] = [args[0] as Expr, args.at(-1) as Expr];
  const filter = args.length - count === 2 ? args[count] : undefined;

  const sum: Expr = { kind: "name", offset, name: ACCUMULATOR };
  const constant = (value: boolean | bigint) => literal(offset, value);
  const when = (test: Expr | undefined, step: Expr) => (test ? call(offset, "_?_:_", test, step, sum) : step);
  const list = (...items: Expr[]): Expr => ({
    kind: "list",
    offset,
    items: items.map((value) => ({ value, optional: false })),
  });
  const fold = (initial: Expr, step: Expr, { condition = constant(true), result = sum as Expr } = {}): Expr => ({
    kind: "fold",
    offset,
    ...{ range, names, initial, condition, step, result },
  });
  const unlessFalse = (test: Expr) => ({ condition: call(offset, "@not_strictly_false", test) });
  const emptyMap: Expr = { kind: "map", offset, entries: [] };

  switch (name) {
    case "all":
      return fold(constant(true), call(offset, "_&&_", sum, body), unlessFalse(sum));
    case "exists":
      return fold(constant(false), call(offset, "_||_", sum, body), unlessFalse(call(offset, "!_", sum)));
    case "filter":
      return fold(list(), when(body, call(offset, "_+_", sum, list(variable))));
    case "map":
    case "transformList":
      return fold(list(), when(filter, call(offset, "_+_", sum, list(body))));
    case "transformMap":
      return fold(emptyMap, when(filter, call(offset, "@insert", sum, variable, body)));
    case "transformMapEntry":
      return fold(emptyMap, when(filter, call(offset, "@insert", sum, body)));
    default: {
      const result = call(offset, "_==_", sum, constant(1n));
      return fold(constant(0n), when(body, call(offset, "_+_", sum, constant(1n))), { result });
    }
  }
}

function presenceTest(argument: Expr): Expr {
  if (argument.kind === "select") return { ...argument, testOnly: true };
  throw new SourceError(argument.offset, "invalid argument to has() macro: it takes a field, as in has(a.b)");
}

function optionalMap(offset: number, macro: string, target: Expr, name: string, body: Expr): Expr {
  const bound = bind(offset, name, method(offset, "value", target), body);
  const present = macro === "optMap" ? call(offset, "optional.of", bound) : bound;
  return call(offset, "_?_:_", method(offset, "hasValue", target), present, call(offset, "optional.none"));
}

function sortBy(offset: number, target: Expr, variable: Expr, key: Expr): Expr {
  const input: Expr = { kind: "name", offset, name: "@input" };
  const keys = comprehension(offset, "map", input, [variable, key]) as Expr;
  return bind(offset, input.name, target, method(offset, "@sortByKeys", input, keys));
}

function bind(offset: number, name: string, value: Expr, body: Expr): Expr {
  return { kind: "bind", offset, name, value, body };
}

function nameOf(expr: Expr): string {
  if (expr.kind === "name") return expr.name;
  throw new SourceError(expr.offset, "argument must be a simple name");
}
