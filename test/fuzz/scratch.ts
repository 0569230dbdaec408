import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

let directory: string | undefined;

/** The path of a file with this content, for readers that take no text. It holds until the next call. */
export function saved(content: string | Uint8Array): string {
  directory ??= mkdtempSync(join(tmpdir(), "proa-fuzz-"));
  const path = join(directory, "input");
  // ext4 flushes a file that is truncated and written again.
  rmSync(path, { force: true });
  writeFileSync(path, content);
  return path;
}

export function removeScratch(): void {
  if (directory !== undefined) rmSync(directory, { recursive: true });
}
