import { type LoadOptions, loadAll, YAMLException } from "js-yaml";

// Each mend parses the text again, so together they may read this many characters.
const MAX_MENDING_WORK = 8 * 1024 * 1024;
const MAX_MENDS = 1000;
const INDENT = " ".repeat(32);

/**
 * Every document of a text. It also takes two things that the specification forbids and Go's parser reads, which are
 * therefore common: a list in brackets or a text in quotes whose later lines are not indented, and a comment with no
 * space before it. Spaces mean nothing in either place, so they are added where the parser misses them.
 */
export function loadYaml(written: string, options: LoadOptions): unknown[] {
  return withMends(written, (text) => loadAll(text, options));
}

/** Calls `parse` on the text as `loadYaml` reads it. No mend moves anything to another line. */
export function withMends<T>(written: string, parse: (text: string) => T): T {
  let text = written;
  let firstError: unknown;
  for (let mends = 0; ; mends++) {
    try {
      return parse(text);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      firstError ??= error;
      const mended = mend(text, error);
      // After a bracket or quote that is never closed, the first error is the nearest to it.
      if (mended === undefined) throw /flow collection|quoted scalar/.test(error.reason) ? firstError : error;
      if (mends >= MAX_MENDS || mends * text.length > MAX_MENDING_WORK) throw error;
      text = mended;
    }
  }
}

function mend(text: string, { reason, mark }: YAMLException): string | undefined {
  if (mark === undefined) return undefined;
  const insert = (at: number, spaces: string): string => text.slice(0, at) + spaces + text.slice(at);
  const { position, column } = mark;
  if (reason === "deficient indentation") return insert(position - column, INDENT);
  return /^["'\]}]#$/.test(text.slice(position - 1, position + 1)) ? insert(position, " ") : undefined;
}
