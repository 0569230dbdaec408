import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { temporaryPathIn } from "../files/durable.ts";
import { type AssetName, readAsset } from "./assets.ts";

export interface LoadedAddon {
  exports: object;
  /** The file is gone, but the dynamic loader knows it by this name: another thread passes it to `loadAddon`. */
  path: string;
}

/**
 * Loads a native addon that rides in the executable. The loader takes only files, so it is written under a random
 * name and removed at once. Other places are tried when the directory is full or mounted noexec.
 */
export function loadEmbeddedAddon(name: AssetName, directory: string): LoadedAddon {
  const content = readAsset(name);
  const failures: string[] = [];
  for (const place of new Set([directory, "/run", "/dev/shm", tmpdir(), dirname(process.execPath)])) {
    const path = temporaryPathIn(place);
    try {
      writeFileSync(path, content, { flag: "wx", mode: 0o500 });
      return { exports: loadAddon(path), path };
    } catch (error) {
      failures.push(messageOf(error));
    } finally {
      discard(path);
    }
  }
  throw new OperatorError(`cannot load the built-in ${name} from any directory:\n  ${failures.join("\n  ")}`, {
    fix: "set TMPDIR to a directory that has room and is not mounted noexec",
  });
}

export function loadAddon(path: string): object {
  const addon = { exports: {} };
  process.dlopen(addon, path);
  return addon.exports;
}

function discard(path: string): void {
  try {
    rmSync(path);
  } catch {
    // It could not be made there in the first place.
  }
}
