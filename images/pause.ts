import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PAUSE_IMAGE_NAME } from "../internal/assets/pause-image-name.ts";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { findProgram, run } from "../internal/process/run.ts";
import { renderImageArchive } from "./archive.ts";

const COMPILER_FLAGS = [
  ...["-Os", "-Wall", "-s", "-static", "-nostdlib", "-ffreestanding", "-no-pie", "-fno-pie"],
  ...["-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-fno-ident"],
  "-Wl,--build-id=none,-z,noseparate-code,-z,noexecstack",
];

export async function buildPauseImage(processor: string = process.arch): Promise<Uint8Array> {
  return renderImageArchive({
    names: [PAUSE_IMAGE_NAME],
    processor,
    files: [{ kind: "file", path: "pause", mode: 0o755, content: await compilePause(processor) }],
    config: { Entrypoint: ["/pause"], User: "65535:65535" },
  });
}

async function compilePause(processor: string): Promise<Uint8Array> {
  const target = processor === "x64" ? "x86_64-linux-gnu" : "aarch64-linux-gnu";
  const [gcc, from] =
    processor === process.arch ? ["gcc", "gcc"] : [`${target}-gcc`, `gcc-${target.replace("_", "-")}`];
  if (findProgram(gcc) === undefined) {
    throw new OperatorError(`cannot build the pause image: ${gcc} is not installed`, {
      fix: `install the package ${from}`,
    });
  }
  const folder = await mkdtemp(join(tmpdir(), "proa-pause-"));
  try {
    const program = join(folder, "pause");
    await run(gcc, [...COMPILER_FLAGS, "-o", program, join(import.meta.dirname, "pause.c")]);
    return await readFile(program);
  } finally {
    await rm(folder, { recursive: true });
  }
}
