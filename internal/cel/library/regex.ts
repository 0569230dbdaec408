import { RE2JS } from "re2js";
import { regexCost } from "../cost/sizes.ts";
import { BOOL, INT, listType, STRING } from "../types.ts";
import { listOf } from "../values/collections.ts";
import { checkDeadline } from "../values/deadline.ts";
import { fail, sizeOf } from "../values/values.ts";
import { type Costs, fn, method, type Overload } from "./overload.ts";

const MAX_CACHED_PATTERNS = 256;
const MAX_CACHED_PATTERN_LENGTH = 4096;

const MATCHING: Costs = {
  cost: (text, pattern) => regexCost(sizeOf(text), sizeOf(pattern)),
  estimate: (text, pattern) => ({ cost: regexCost(text.size.max, pattern.size.max) }),
};
const FINDING: Costs = {
  ...MATCHING,
  estimate: ({ size }, pattern) => ({ cost: regexCost(size.max, pattern.size.max), size: { min: 0, max: size.max } }),
};
const STRINGS = listType(STRING);

export const REGEX_FUNCTIONS: Overload[] = [
  method("matches", [STRING, STRING], BOOL, matches, MATCHING),
  // Upstream charges 1 for this spelling.
  fn("matches", [STRING, STRING], BOOL, matches),
  method("find", [STRING, STRING], STRING, (text, pattern) => findAll(text, pattern, 1n)[0] ?? "", FINDING),
  method("findAll", [STRING, STRING], STRINGS, (text, pattern) => listOf(findAll(text, pattern, -1n)), FINDING),
  method("findAll", [STRING, STRING, INT], STRINGS, (...args) => listOf(findAll(...args)), FINDING),
];

const compiled = new Map<string, RE2JS>();

export function compileRegex(pattern: string): RE2JS {
  let regex = compiled.get(pattern);
  if (regex !== undefined) return regex;
  try {
    regex = RE2JS.compile(pattern);
  } catch (error) {
    return fail(error instanceof Error ? error.message : String(error));
  }
  if (pattern.length > MAX_CACHED_PATTERN_LENGTH) return regex;
  if (compiled.size >= MAX_CACHED_PATTERNS) compiled.clear();
  compiled.set(pattern, regex);
  return regex;
}

function matches(text: string, pattern: string): boolean {
  return compileRegex(pattern).test(text);
}

function findAll(text: string, pattern: string, limit: bigint): string[] {
  const matcher = compileRegex(pattern).matcher(text);
  const found: string[] = [];
  for (let previousEnd = -1; (limit < 0n || found.length < limit) && matcher.find(); previousEnd = matcher.end()) {
    checkDeadline();
    // Go skips an empty match that touches the one before it.
    if (matcher.end() !== previousEnd) found.push(text.slice(matcher.start(), matcher.end()));
  }
  return found;
}
