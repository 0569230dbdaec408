import type { Dice, Mutator } from "./dice.ts";

export const NUMBERS = [
  ...["0", "-1", "00", "1.5", "1e999", "1e-999", "0x", "NaN", "65536", "2147483648", "-2147483649", "4294967296"],
  ...["9007199254740993", "9223372036854775807", "-9223372036854775809", "9".repeat(40), "9".repeat(400)],
];
export const INHERITED_NAMES = ["__proto__", "constructor", "prototype", "toString", "hasOwnProperty", "length"];
const MARKS = [..." \t\n\r\0\"'`\\/.,:;=!?*&|#@$%+-_~^<>()[]{}0a"];
const WORDS = [
  ...["\r\n", "\ufeff", "\u2028", "\u00a0", "é", "İ", "😀", "\ud800", "%00", "%2F", "%ff", "%zz", "\\u", "..", "::"],
  ...["null", "true", '""', "[]", "{}", "- ", ": ", "\n---\n", "&a ", "*a", "<<: ", "!!binary ", "? ", "$&"],
  ...['"__proto__":{"polluted":1},', "__proto__/polluted", ...INHERITED_NAMES],
];
const NESTINGS = ["()", "[]", "{}"].map((pair) => [...pair]).concat([['{"a":', "}"]]);

type Edit = (text: string, dice: Dice) => string;

const EDITS: Edit[] = [
  (text, dice) => splice(text, spanIn(text, dice), ""),
  (text, dice) => splice(text, spanIn(text, dice, 0), dice.pick(MARKS)),
  (text, dice) => splice(text, spanIn(text, dice, 1), dice.pick(MARKS)),
  (text, dice) => splice(text, spanIn(text, dice, 0), dice.pick(WORDS)),
  (text, dice) => splice(text, spanIn(text, dice, 0), text.slice(...spanIn(text, dice, 40))),
  (text, dice) => splice(text, matchIn(text, /\d+/g, dice), dice.pick(NUMBERS)),
  (text, dice) => splice(text, matchIn(text, /\w+/g, dice), dice.pick(["", ...INHERITED_NAMES])),
  (text, dice) => splice(text, matchIn(text, /\w+/g, dice), text.slice(...matchIn(text, /\w+/g, dice))),
  (text, dice) => text.slice(0, dice.below(text.length)),
];

export const TEXT: Mutator<string> = {
  asIs: (seed) => seed,
  mutate: (seed, dice) => edit(seed, EDITS, dice),
  stretch(seed, dice) {
    const span = dice.oneIn(2) ? spanIn(seed, dice, 3) : matchIn(seed, dice.pick([/\w+\W*/g, /.*\n?/g]), dice);
    const piece = (dice.oneIn(3) ? "" : seed.slice(...span)) || dice.pick([" ", "0", dice.pick(MARKS)]);
    const [open, close] = dice.oneIn(8) ? dice.pick(NESTINGS) : [piece, ""];
    // A pattern backtracks when what follows the run does not fit it.
    const rest = dice.pick(["", "!", '"', "\0"]) + (dice.oneIn(3) ? "" : seed.slice(span[0]));
    const areDistinct = open.length > 2 && dice.oneIn(2);
    return (length) => {
      const count = Math.ceil(length / (open.length + close.length + (areDistinct ? 3 : 0)));
      const numbered = (_, index) => open.replace(/\w/, (letter) => letter + index.toString(36));
      const run = areDistinct ? Array.from({ length: count }, numbered).join("") : open.repeat(count);
      return seed.slice(0, span[0]) + run + close.repeat(count) + rest;
    };
  },
};

// Lengths and counts at their edges: fixed in both byte orders, and as varints.
const BINARY_NUMBERS = ["00", "01", "7f", "80", "ff", "0000", "ffff", "c00c", "00000000", "7fffffff", "ffffff7f"]
  .concat(["ffffffff", "ffffffff0f", "ffffffffffffffff", "ffffffffffffffffff01"])
  .map((hex) => Buffer.from(hex, "hex").toString("latin1"));

const BINARY_EDITS: Edit[] = [
  (text, dice) => overwrite(text, dice.below(text.length), dice.pick(BINARY_NUMBERS)),
  (text, dice) => overwrite(text, dice.below(text.length), String.fromCharCode(dice.below(256))),
  (text, dice) => {
    const [at] = matchIn(text, /[^\0]/g, dice);
    return overwrite(text, at, String.fromCharCode(text.charCodeAt(at) ^ (1 << dice.below(8))));
  },
  (text, dice) => dice.pick(EDITS)(text, dice),
];

export const BYTES: Mutator<Buffer> = {
  asIs: (seed) => seed,
  mutate: (seed, dice) => Buffer.from(edit(seed.toString("latin1"), BINARY_EDITS, dice), "latin1"),
  stretch(seed, dice) {
    const stretched = TEXT.stretch(seed.toString("latin1"), dice);
    return dice.oneIn(4)
      ? (length) => Buffer.alloc(length, seed)
      : (length) => Buffer.from(stretched(length), "latin1");
  },
};

function edit(seed: string, edits: Edit[], dice: Dice): string {
  let text = seed;
  do text = dice.pick(edits)(text, dice);
  while (dice.oneIn(2));
  return text;
}

type Span = [start: number, end: number];

function spanIn(text: string, dice: Dice, longest = 8): Span {
  const start = dice.below(text.length + 1);
  return [start, start + Math.min(longest, 1 + dice.below(longest))];
}

function matchIn(text: string, pattern: RegExp, dice: Dice): Span {
  const match = dice.pick([...text.matchAll(pattern)]);
  return match ? [match.index, match.index + match[0].length] : [0, 0];
}

function splice(text: string, [start, end]: Span, put: string): string {
  return text.slice(0, start) + put + text.slice(end);
}

function overwrite(text: string, at: number, put: string): string {
  return splice(text, [at, at + put.length], put);
}
