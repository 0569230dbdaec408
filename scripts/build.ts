import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { buildExecutable } from "./build/executable.ts";

const root = join(import.meta.dirname, "..");
const { values } = parseArgs({
  options: {
    entry: { type: "string", default: join(root, "cmd/proa/main.ts") },
    output: { type: "string", default: join(root, "dist/proa") },
  },
});

try {
  await buildExecutable(values);
  console.log(`wrote ${relative(".", values.output)} (${Math.round(statSync(values.output).size / 1e6)} MB)`);
} catch (error) {
  console.error(error instanceof OperatorError ? error.message : error);
  process.exitCode = 1;
}
