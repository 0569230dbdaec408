import { build } from "esbuild";

/** One CommonJS script of the entry point and all that it imports. `define` gives global constants, as source text. */
export async function bundle(entry: string, define: Record<string, string> = {}): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    define,
    write: false,
    platform: "node",
    target: "node24",
    format: "cjs",
    // Sources are ES modules, which are always strict.
    banner: { js: '"use strict";' },
    // A script with a code cache cannot use import(). It becomes a require() that is just as lazy.
    supported: { "dynamic-import": false },
    // Names and short lines keep stack traces readable without a source map.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: "eof",
    // Only code that runs from source reads import.meta.
    logOverride: { "empty-import-meta": "silent" },
    logLevel: "warning",
  });
  return toAscii(outputFiles.map(({ text }) => text).join(""));
}

/**
 * One wide character would make V8 hold the whole script at two bytes a character. esbuild escapes them everywhere
 * but in comments and regular expressions.
 */
function toAscii(script: string): string {
  return script.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
