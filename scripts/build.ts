import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { buildExecutable } from "./build/executable.ts";

const root = join(import.meta.dirname, "..");
const { values } = parseArgs({
  options: {
    entry: { type: "string", default: join(root, "cmd/proa/main.ts") },
    output: { type: "string", default: join(root, "dist/proa") },
  },
});

await buildExecutable(values);
console.log(`wrote ${relative(".", values.output)} (${Math.round(statSync(values.output).size / 1e6)} MB)`);
