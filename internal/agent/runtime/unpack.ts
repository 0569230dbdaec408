import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { pipeline, Readable, type Transform } from "node:stream";
import { text } from "node:stream/consumers";
import { createGunzip, createZstdDecompress } from "node:zlib";
import { findProgram } from "../../process/run.ts";

// The endings that k3s takes.
const FORMATS: [RegExp, (path: string) => Readable][] = [
  [/\.tar$/, (path) => createReadStream(path)],
  [/\.(?:tar\.gz|tgz)$/, (path) => through(createGunzip(), path)],
  [/\.(?:tar\.zst|tzst)$/, openZstd],
  [/\.(?:tar\.bz2|tbz)$/, (path) => Readable.from(outputOf("bzip2", path))],
  [/\.tar\.lz4$/, (path) => Readable.from(outputOf("lz4", path))],
];

/** The tar stream in an archive of images. Destroy it after use. */
export function openArchive(path: string): Readable {
  const [, open] = FORMATS.find(([ending]) => ending.test(path)) ?? [];
  // An error that comes when nobody reads any more must not end the process.
  if (open !== undefined) return open(path).on("error", () => {});
  throw new Error("its name does not end in .tar, .tar.gz, .tgz, .tar.zst, .tzst, .tar.bz2, .tbz, .tar.lz4 or .txt");
}

// Node's own reads only the first frame, and pzstd writes many.
function openZstd(path: string): Readable {
  return findProgram("zstd") ? Readable.from(outputOf("zstd", path)) : through(createZstdDecompress(), path);
}

function through(decompressor: Transform, path: string): Readable {
  // A failure of either reaches the reader through the last.
  return pipeline(createReadStream(path), decompressor, () => {});
}

async function* outputOf(name: string, path: string): AsyncGenerator<Buffer> {
  const program = findProgram(name);
  if (program === undefined) throw new Error(`${name} is not installed`);
  const child = spawn(program, ["-dc", path], { stdio: ["ignore", "pipe", "pipe"] });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  ended.catch(() => {});
  try {
    yield* child.stdout;
    const [[exitCode], complaint] = await ended;
    if (exitCode !== 0) throw new Error(`${name} failed: ${complaint.trim()}`);
  } finally {
    child.kill("SIGKILL");
  }
}
