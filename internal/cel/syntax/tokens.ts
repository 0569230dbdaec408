import { SourceError } from "./tree.ts";

export interface Token {
  kind: "symbol" | "word" | "int" | "uint" | "double" | "quoted" | "end";
  text: string;
  offset: number;
  /** What a quoted token says. */
  value?: string | Uint8Array;
}

const BLANK = /(?:[ \t\r\n\f]|\/\/[^\n]*)+/y;
const OPENING_QUOTE = /([bB]?)([rR]?)("""|'''|"|')/y;
const PATTERNS = [
  ["double", /\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y],
  ["uint", /(?:0x[\da-fA-F]+|\d+)[uU]/y],
  ["int", /0x[\da-fA-F]+|\d+/y],
  ["word", /[a-zA-Z_]\w*/y],
  ["symbol", /[=!<>]=|&&|\|\||[-+*/%!<>?:.,()[\]{}]/y],
] as const;
const ESCAPE = /\\(?:([abfnrtv"'\\?`])|([0-3][0-7]{2})|[xX]([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y;
const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; ; ) {
    offset += matchAt(BLANK, source, offset)?.[0].length ?? 0;
    if (offset >= source.length) return [...tokens, { kind: "end", text: "", offset }];
    const token = readQuoted(source, offset) ?? readPlain(source, offset);
    tokens.push(token);
    offset += token.text.length;
  }
}

function matchAt(pattern: RegExp, source: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(source);
}

function readPlain(source: string, offset: number): Token {
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, offset)?.[0];
    if (text !== undefined) return { kind, text, offset };
  }
  throw new SourceError(offset, `Syntax error: unexpected character '${characterAt(source, offset)}'`);
}

function characterAt(source: string, offset: number): string {
  return String.fromCodePoint(source.codePointAt(offset) ?? 0);
}

function readQuoted(source: string, offset: number): Token | undefined {
  const [opening, bytesPrefix, rawPrefix, quote] = matchAt(OPENING_QUOTE, source, offset) ?? [];
  if (opening === undefined || quote === undefined) return undefined;
  // Bytes are gathered as Latin-1, one character each.
  let content = "";
  let position = offset + opening.length;
  while (!source.startsWith(quote, position)) {
    const character = characterAt(source, position);
    if (position >= source.length || (quote.length === 1 && /[\r\n]/.test(character))) {
      throw new SourceError(offset, `Syntax error: the string has no closing ${quote}`);
    }
    if (character === "\\" && !rawPrefix) {
      const [text, length] = readEscape(source, position, Boolean(bytesPrefix));
      content += text;
      position += length;
      continue;
    }
    if (character === "\r") content += source[position + 1] === "\n" ? "" : "\n";
    else content += bytesPrefix ? Buffer.from(character).toString("latin1") : character;
    position += character.length;
  }
  const text = source.slice(offset, position + quote.length);
  return { kind: "quoted", text, offset, value: bytesPrefix ? Buffer.from(content, "latin1") : content };
}

function readEscape(source: string, offset: number, inBytes: boolean): [text: string, length: number] {
  const [whole, letter, octal, hex, short, long] = matchAt(ESCAPE, source, offset) ?? [];
  if (whole === undefined) {
    throw new SourceError(offset, "Syntax error: unknown escape; write \\\\ for a backslash, or use r'...'");
  }
  if (letter !== undefined) return [CONTROLS[letter] ?? letter, whole.length];
  const code = octal === undefined ? Number.parseInt(hex ?? short ?? long ?? "", 16) : Number.parseInt(octal, 8);
  if ((inBytes && (short ?? long) !== undefined) || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
    throw new SourceError(offset, `Syntax error: ${whole} is not valid here`);
  }
  return [String.fromCodePoint(code), whole.length];
}
