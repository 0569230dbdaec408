import { mkdtempDisposable, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { findProgram, run } from "../../internal/process/run.ts";

const FLAGS = [
  ...["-Os", "-Wall", "-s", "-nostdlib", "-ffreestanding"],
  ...["-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-fno-ident"],
  "-Wl,--build-id=none,-z,noseparate-code,-z,noexecstack",
];

/** Compiles one file of C that links to no library, for `x64` or `arm64`. */
export async function compile(source: string, flags: readonly string[], processor: string): Promise<Uint8Array> {
  const target = processor === "x64" ? "x86_64-linux-gnu" : "aarch64-linux-gnu";
  const [gcc, from] =
    processor === process.arch ? ["gcc", "gcc"] : [`${target}-gcc`, `gcc-${target.replace("_", "-")}`];
  if (findProgram(gcc) === undefined) {
    throw new OperatorError(`cannot build ${basename(source)}: ${gcc} is not installed`, {
      fix: `install the package ${from}`,
    });
  }
  await using folder = await mkdtempDisposable(join(tmpdir(), "proa-compile-"));
  const output = join(folder.path, basename(source, ".c"));
  await run(gcc, [...FLAGS, ...flags, "-o", output, source]);
  return await readFile(output);
}
