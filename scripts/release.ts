import { mkdir, mkdtempDisposable, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { findProgram } from "../internal/process/run.ts";
import { buildExecutable } from "./build/executable.ts";
import { copyWithMode, LICENCES_FILE, root } from "./release/layout.ts";
import { renderLicences } from "./release/licences.ts";
import { buildArchive, buildDeb, writeChecksums } from "./release/packages.ts";

const { values } = parseArgs({
  options: {
    output: { type: "string", default: join(root, "dist/release") },
    processor: { type: "string", multiple: true, default: ["x64", "arm64"] },
  },
});

async function release(output: string, processors: string[]): Promise<string[]> {
  if (findProgram("dpkg-deb") === undefined) {
    throw new OperatorError("cannot build a .deb: dpkg-deb is not installed", { fix: "install the package dpkg" });
  }
  await mkdir(output, { recursive: true });
  await using work = await mkdtempDisposable(join(output, ".release-"));
  const [licences, installer] = [join(output, LICENCES_FILE), join(output, "install.sh")];
  await writeFile(licences, await renderLicences());
  await copyWithMode(join(root, "scripts/install.sh"), installer, 0o755);
  const files = [installer, licences];
  for (const processor of processors) {
    if (processor !== "x64" && processor !== "arm64") {
      throw new OperatorError(`cannot build for ${processor}`, { fix: "give --processor x64 or arm64" });
    }
    console.log(`building for ${processor}`);
    const executable = join(work.path, processor);
    await buildExecutable({ entry: join(root, "cmd/proa/main.ts"), output: executable, processor });
    const contents = { processor, executable, licences, output } as const;
    files.push(...(await Promise.all([buildArchive(contents), buildDeb(contents)])));
  }
  await writeChecksums(output, files);
  return [...files, join(output, "SHA256SUMS")];
}

try {
  for (const file of await release(resolve(values.output), values.processor))
    console.log(`wrote ${relative(".", file)}`);
} catch (error) {
  console.error(error instanceof OperatorError ? error.message : error);
  process.exitCode = 1;
}
