import { RE2JS } from "re2js";
import { messageOf } from "../../../../errors/inspect.ts";
import type { Schema } from "./schema.ts";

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
