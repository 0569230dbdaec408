import { Script } from "node:vm";

/** The assets that hold the program and V8's code cache for it, which may be empty. */
export const [PROGRAM, CODE_CACHE] = ["proa.cjs", "proa.cache"];

/** Makes a bundle into a script whose value is a function of `require`. Its lines keep their numbers. */
export function wrapProgram(bundled: string): string {
  return `(function(require){${bundled}\n})`;
}

export function compileProgram(source: Buffer, cache?: Buffer): Script {
  return new Script(source.toString("latin1"), { filename: PROGRAM, cachedData: cache?.length ? cache : undefined });
}
