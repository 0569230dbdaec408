import { RE2JS } from "re2js";
import { messageOf } from "../../../../errors/inspect.ts";
import { type Schema, someSchema } from "./schema.ts";

/** For all the patterns of one schema together. `a{1000}` takes a thousand, and each needs time and memory. */
export const MAX_PATTERN_INSTRUCTIONS = 1_000_000;

const compiled = new WeakMap<Schema, RE2JS | string>();

/** The schema's `pattern`, or what is wrong with it. */
export function patternOf(schema: Schema): RE2JS | string {
  let pattern = compiled.get(schema);
  if (pattern === undefined) {
    try {
      pattern = RE2JS.compile(schema.pattern ?? "");
    } catch (error) {
      pattern = messageOf(error);
    }
    compiled.set(schema, pattern);
  }
  return pattern;
}

export function hasOversizedPatterns(root: Schema): boolean {
  let instructions = 0;
  return someSchema(root, (schema) => {
    const pattern = schema.pattern === undefined ? undefined : patternOf(schema);
    if (typeof pattern === "object") instructions += pattern.programSize();
    return instructions > MAX_PATTERN_INSTRUCTIONS;
  });
}
