import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { CODE_CACHE, compileProgram, PROGRAM } from "./program.ts";

// Stands in for the launcher in the folder of assets, and leaves there all that V8 has compiled by the end.
// With no arguments it runs nothing.

const script = compileProgram(readFileSync(PROGRAM));
process.on("exit", () => writeFileSync(CODE_CACHE, script.createCachedData()));

const sea = { isSea: () => true, getRawAsset: (name: string) => new Uint8Array(readFileSync(name)).buffer };
const require = createRequire(import.meta.url);
if (process.argv.length > 2) script.runInThisContext()((name: string) => (name === "node:sea" ? sea : require(name)));
