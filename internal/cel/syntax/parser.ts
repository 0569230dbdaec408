import { RESERVED_WORDS } from "../types.ts";
import { sizeOf, Uint } from "../values/values.ts";
import { expandMacro, type MacroOptions } from "./macros.ts";
import { type Token, tokenize } from "./tokens.ts";
import { call, childrenOf, type Expr, literal, method, SourceError } from "./tree.ts";

const MAX_EXPRESSION_CHARACTERS = 100_000;
const MAX_DEPTH = 250;

const CONSTANTS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);
/** Loosest first. */
const BINARY_OPERATORS = [
  ["<", "<=", ">", ">=", "==", "!=", "in"],
  ["+", "-"],
  ["*", "/", "%"],
];

export function parse(source: string, options: MacroOptions): Expr {
  if (sizeOf(source) > MAX_EXPRESSION_CHARACTERS) {
    throw new SourceError(0, `an expression may have at most ${MAX_EXPRESSION_CHARACTERS} characters`);
  }
  return new Parser(tokenize(source), options).whole();
}

class Parser {
  readonly #tokens: Token[];
  readonly #options: MacroOptions;
  readonly #heights = new Map<Expr, number>();
  #position = 0;
  #nesting = 0;

  constructor(tokens: Token[], options: MacroOptions) {
    this.#tokens = tokens;
    this.#options = options;
  }

  whole(): Expr {
    const expr = this.#expression();
    if (this.#peek().kind !== "end") this.#unexpected("an operator or the end");
    return expr;
  }

  #expression(): Expr {
    if (++this.#nesting > MAX_DEPTH) this.#tooDeep();
    let expr = this.#logical("||");
    const { offset } = this.#peek();
    if (this.#accept("?")) {
      const whenTrue = this.#logical("||");
      this.#expect(":");
      expr = this.#stacked(call(offset, "_?_:_", expr, whenTrue, this.#expression()));
    }
    this.#nesting--;
    return expr;
  }

  /** A long chain makes a balanced tree, and so a shallow one. */
  #logical(operator: "||" | "&&"): Expr {
    const terms: Expr[] = [];
    do terms.push(operator === "||" ? this.#logical("&&") : this.#binary(0));
    while (this.#accept(operator));
    const join = (from: number, to: number): Expr => {
      if (to - from === 1) return terms[from] as Expr;
      const middle = Math.ceil((from + to) / 2);
      const right = join(middle, to);
      return call(right.offset, `_${operator}_`, join(from, middle), right);
    };
    return join(0, terms.length);
  }

  #binary(level: number): Expr {
    const operators = BINARY_OPERATORS[level];
    if (operators === undefined) return this.#unary();
    let left = this.#binary(level + 1);
    while (operators.includes(this.#peek().text)) {
      const { text, offset } = this.#next();
      left = this.#stacked(call(offset, text === "in" ? "@in" : `_${text}_`, left, this.#binary(level + 1)));
    }
    return left;
  }

  #unary(): Expr {
    const { text, offset } = this.#peek();
    if ((text !== "!" && text !== "-") || this.#atSignedNumber()) return this.#member();
    let count = 0;
    while (this.#accept(text)) count++;
    const operand = this.#member();
    return count % 2 === 0 ? operand : call(offset, `${text}_`, operand);
  }

  #atSignedNumber(): boolean {
    return this.#peek().text === "-" && ["int", "double"].includes(this.#peek(1).kind);
  }

  #member(): Expr {
    for (let operand = this.#primary(); ; ) {
      const { offset } = this.#peek();
      if (this.#accept(".")) operand = this.#afterDot(operand, offset);
      else if (this.#accept("[")) {
        const name = this.#accept("?") ? "_[?_]" : "_[_]";
        operand = this.#stacked(call(offset, name, operand, this.#expression()));
        this.#expect("]");
      } else if (this.#peek().text === "{") throw new SourceError(offset, "objects cannot be built here: use a map");
      else return operand;
    }
  }

  #afterDot(operand: Expr, offset: number): Expr {
    const isOptional = this.#accept("?");
    const field = this.#word();
    if (isOptional) return this.#stacked(call(offset, "_?._", operand, literal(offset, field)));
    const opening = this.#peek().offset;
    if (!this.#accept("(")) return this.#stacked({ kind: "select", offset, operand, field, testOnly: false });
    const written = this.#stacked(method(opening, field, operand, ...this.#arguments()));
    const expanded = expandMacro(written, this.#options);
    this.#heights.set(expanded, this.#heightOf(written));
    return expanded;
  }

  #primary(): Expr {
    if (this.#atSignedNumber()) return numberOf(this.#next().offset, -1, this.#next());
    const { kind, text, offset, value = CONSTANTS.get(text) } = this.#peek();
    if (kind === "int" || kind === "uint" || kind === "double") return numberOf(offset, 1, this.#next());
    if (value !== undefined) return literal(this.#next().offset, value);
    if (this.#accept("(")) {
      const inner = this.#expression();
      this.#expect(")");
      return inner;
    }
    if (this.#accept("[")) {
      const items = this.#elements("]", (optional) => ({ optional, value: this.#expression() }));
      return { kind: "list", offset, items };
    }
    if (this.#accept("{")) return { kind: "map", offset, entries: this.#elements("}", (it) => this.#entry(it)) };
    if (kind !== "word" && text !== ".") this.#unexpected("a value");
    return this.#nameOrCall(offset);
  }

  #nameOrCall(offset: number): Expr {
    const name = (this.#accept(".") ? "." : "") + this.#word();
    if (RESERVED_WORDS.has(name)) throw new SourceError(offset, `reserved identifier: ${name}`);
    const opening = this.#peek().offset;
    if (!this.#accept("(")) return { kind: "name", offset, name };
    return expandMacro(call(opening, name, ...this.#arguments()), this.#options);
  }

  #entry(optional: boolean): { key: Expr; value: Expr; optional: boolean } {
    const key = this.#expression();
    this.#expect(":");
    return { key, value: this.#expression(), optional };
  }

  #elements<T>(closing: string, read: (optional: boolean) => T): T[] {
    const elements: T[] = [];
    if (!this.#accept(",")) {
      while (this.#peek().text !== closing) {
        elements.push(read(this.#accept("?")));
        if (!this.#accept(",")) break;
      }
    }
    this.#expect(closing);
    return elements;
  }

  #arguments(): Expr[] {
    const args: Expr[] = [];
    if (this.#accept(")")) return args;
    do args.push(this.#expression());
    while (this.#accept(","));
    this.#expect(")");
    return args;
  }

  /** Counts a level of operators, selections or methods, which chain without any brackets. */
  #stacked(expr: Expr): Expr {
    const height = this.#heightOf(expr) + 1;
    if (height > MAX_DEPTH) this.#tooDeep();
    this.#heights.set(expr, height);
    return expr;
  }

  #heightOf(expr: Expr): number {
    return (
      this.#heights.get(expr) ?? childrenOf<unknown>(expr).reduce((most, it) => Math.max(most, this.#heightOf(it)), 0)
    );
  }

  #word(): string {
    const { kind, text } = this.#peek();
    if (kind !== "word" || text === "in" || CONSTANTS.has(text)) this.#unexpected("a name");
    return this.#next().text;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#position + ahead, this.#tokens.length - 1)] as Token;
  }

  #next(): Token {
    const token = this.#peek();
    this.#position++;
    return token;
  }

  #accept(text: string): boolean {
    const found = this.#peek().text === text;
    if (found) this.#position++;
    return found;
  }

  #expect(text: string): void {
    if (!this.#accept(text)) this.#unexpected(`'${text}'`);
  }

  #unexpected(wanted: string): never {
    const { kind, text, offset } = this.#peek();
    const found = kind === "end" ? "the end" : `'${text.slice(0, 40)}'`;
    throw new SourceError(offset, `Syntax error: expected ${wanted}, but found ${found}`);
  }

  #tooDeep(): never {
    throw new SourceError(this.#peek().offset, `an expression may nest at most ${MAX_DEPTH} levels deep`);
  }
}

function numberOf(offset: number, sign: 1 | -1, { kind, text }: Token): Expr {
  if (kind === "double") {
    if (Number.isFinite(Number(text))) return literal(offset, sign * Number(text));
  } else if (kind === "uint") {
    const value = BigInt(text.slice(0, -1));
    if (BigInt.asUintN(64, value) === value) return literal(offset, new Uint(value));
  } else {
    const value = BigInt(sign) * BigInt(text);
    if (BigInt.asIntN(64, value) === value) return literal(offset, value);
  }
  throw new SourceError(offset, `invalid ${kind} literal: it does not fit in 64 bits`);
}
