import type { RE2JS } from "re2js";
import { type Schema, someSchema } from "../../../../api/openapi-schema.ts";
import { messageOf } from "../../../../errors/inspect.ts";

/** For all the patterns of one schema together. `a{1000}` takes a thousand, and each needs time and memory. */
export const MAX_PATTERN_INSTRUCTIONS = 1_000_000;

const compiled = new WeakMap<Schema, RE2JS | string>();

let engine: typeof import("re2js") | undefined;

export async function loadPatternEngineFor(root: Schema): Promise<void> {
  if (engine === undefined && someSchema(root, ({ pattern }) => pattern !== undefined)) engine = await import("re2js");
}

/** The schema's `pattern`, or what is wrong with it. */
export function patternOf(schema: Schema): RE2JS | string {
  let pattern = compiled.get(schema);
  if (pattern === undefined) {
    if (engine === undefined) throw new Error("a pattern was reached before loadEnginesFor");
    try {
      pattern = engine.RE2JS.compile(schema.pattern ?? "");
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
