import { getRawAsset } from "node:sea";
import { CODE_CACHE, compileProgram, PROGRAM } from "./program.ts";

// What the executable runs first. Node's own code cache for a program holds only its top level.

const read = (name: string): Buffer => Buffer.from(getRawAsset(name) as ArrayBuffer);
const script = compileProgram(read(PROGRAM), read(CODE_CACHE));
if (script.cachedDataRejected) process.emitWarning("V8 refused the built-in code cache, which slows the start");
script.runInThisContext()(require);
