import type { Value } from "../values/values.ts";

/**
 * An expression with its macros expanded. Operators are calls, under CEL's names for them such as `_+_`; a method's
 * receiver is its first argument.
 */
export type Tree<Notes> = Notes & { offset: number } & (
    | { kind: "literal"; value: Value }
    | { kind: "name"; name: string }
    | { kind: "select"; operand: Tree<Notes>; field: string; testOnly: boolean }
    | { kind: "call"; name: string; isMethod: boolean; args: Tree<Notes>[] }
    | { kind: "list"; items: { value: Tree<Notes>; optional: boolean }[] }
    | { kind: "map"; entries: { key: Tree<Notes>; value: Tree<Notes>; optional: boolean }[] }
    | { kind: "bind"; name: string; value: Tree<Notes>; body: Tree<Notes> }
    | {
        kind: "fold";
        range: Tree<Notes>;
        /** The item or key; or the index or key, and then the value. */
        names: string[];
        initial: Tree<Notes>;
        condition: Tree<Notes>;
        step: Tree<Notes>;
        result: Tree<Notes>;
      }
  );

export type Expr = Tree<unknown>;

/** The variable in which a fold gathers its result. No expression can spell it. */
export const ACCUMULATOR = "@result";

export function literal(offset: number, value: Value): Expr {
  return { kind: "literal", offset, value };
}

export function call(offset: number, name: string, ...args: Expr[]): Expr {
  return { kind: "call", offset, name, isMethod: false, args };
}

export function method(offset: number, name: string, ...args: Expr[]): Expr {
  return { kind: "call", offset, name, isMethod: true, args };
}

export function childrenOf<Notes>(node: Tree<Notes>): Tree<Notes>[] {
  switch (node.kind) {
    case "select":
      return [node.operand];
    case "call":
      return node.args;
    case "list":
      return node.items.map(({ value }) => value);
    case "map":
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case "bind":
      return [node.value, node.body];
    case "fold":
      return [node.range, node.initial, node.condition, node.step, node.result];
    default:
      return [];
  }
}

/** Why an expression does not compile, and where. */
export class SourceError extends Error {
  override readonly name = "SourceError";
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}
