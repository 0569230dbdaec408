import { mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync, watch } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../errors/inspect.ts";
import { temporaryPathIn } from "../../files/durable.ts";
import type { Logger } from "../../log/logger.ts";
import { CNI_ADD_ON_DIRECTORY, CNI_LINKS, CNI_PLUGIN_DIRECTORIES } from "./paths.ts";

/**
 * Before 2.1, containerd looks for plugins in one folder only. So it gets a folder of links to the distribution's
 * plugins and to those of add-ons, which can arrive at any time.
 */
export function linkCniPlugins(log: Logger): Disposable {
  const stack = new DisposableStack();
  const warn = (error: unknown): void => log.warn("cannot follow new CNI plugins", { error });
  try {
    mkdirSync(CNI_ADD_ON_DIRECTORY, { recursive: true });
    const watcher = watch(CNI_ADD_ON_DIRECTORY, (event) => {
      try {
        if (event === "rename") mergeFolders(CNI_PLUGIN_DIRECTORIES, CNI_LINKS);
      } catch (error) {
        warn(error);
      }
    });
    watcher.on("error", warn);
    stack.defer(() => watcher.close());
  } catch (error) {
    // No add-on can install anything on a read-only /opt either.
    if (!hasCode(error, "EROFS")) warn(error);
  }
  mergeFolders(CNI_PLUGIN_DIRECTORIES, CNI_LINKS);
  return stack;
}

/** Leaves in `links` one link for each name in the folders, to the first that has it. No name is ever absent meanwhile. */
export function mergeFolders(folders: readonly string[], links: string): void {
  const targets = new Map(
    folders.toReversed().flatMap((folder) => namesIn(folder).map((name) => [name, join(folder, name)] as const)),
  );
  mkdirSync(links, { recursive: true });
  for (const name of readdirSync(links)) {
    const target = targets.get(name);
    if (target === undefined) rmSync(join(links, name));
    else if (readlinkSync(join(links, name)) === target) targets.delete(name);
  }
  for (const [name, target] of targets) {
    const temporary = temporaryPathIn(links);
    symlinkSync(target, temporary);
    renameSync(temporary, join(links, name));
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw error;
  }
}
