import { realpath, rename } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { messageOf } from "../../../errors/inspect.ts";
import type { Addon } from "./addon.ts";
import { MANIFEST_ENDING } from "./folder.ts";
import { isNamedBy } from "./plan.ts";
import type { ManifestsDeps } from "./run.ts";

const SET_ASIDE = ".disabled";

export function isDisabled({ directory, disabled }: ManifestsDeps, path: string): boolean {
  return disabled.some((name) => isNamedBy(name, directory, path));
}

/** A name that means nothing may be a slip, by which a part that should be off is on. */
export function warnOfUnknownNames(deps: ManifestsDeps, files: readonly string[], addons: readonly Addon[]): void {
  const { directory, disabled, log } = deps;
  const manifests = [
    ...files.map((path) => (path.endsWith(SET_ASIDE) ? path.slice(0, -SET_ASIDE.length) : path)),
    ...addons.map(({ spec }) => spec.source),
  ].filter((path) => MANIFEST_ENDING.test(path));
  for (const name of disabled) {
    if (manifests.some((path) => isNamedBy(name, directory, path))) continue;
    const fix = 'check its spelling: "proa server --help" lists the parts';
    log.warn("--disable names neither a built-in part nor a manifest", { name, directory, fix });
  }
}

/** Takes a disabled file out of use for good, but keeps its content. One in a linked folder is not ours to rename. */
export async function setAside({ directory, log }: ManifestsDeps, path: string): Promise<void> {
  try {
    const folder = dirname(path);
    if ((await realpath(folder)) !== join(await realpath(directory), relative(directory, folder))) return;
    await rename(path, path + SET_ASIDE);
    log.info("set a disabled manifest aside", { file: path + SET_ASIDE });
  } catch (error) {
    log.debug("cannot set a disabled manifest aside", { file: path, error: messageOf(error) });
  }
}
