import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getRawAsset, isSea } from "node:sea";
import { hasCode } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";

/** The files that ride inside the executable. `scripts/build/assets.ts` says how each is made. */
export type AssetName =
  "descriptions.json.gz" | "ingress.cjs" | "pause.tar" | "sqlite.node" | "store-worker.cjs" | "trim.node";

/** The image of a pod's sandbox container, as an archive that containerd imports. */
export async function pauseImageArchive(): Promise<Uint8Array> {
  return readAsset("pause.tar");
}

/**
 * Inside the executable this is a view of its own read-only pages, which costs no copy: never write to it.
 * Run from source, it is the file that the last build left in `.cache/`.
 */
export function readAsset(name: AssetName): Buffer {
  if (isSea()) return Buffer.from(getRawAsset(name) as ArrayBuffer);
  const path = join(import.meta.dirname, "../../.cache", name);
  try {
    return readFileSync(path);
  } catch (cause) {
    if (!hasCode(cause, "ENOENT")) throw cause;
    throw new OperatorError(`${path} has not been built`, { fix: 'run "npm run build"', cause });
  }
}
