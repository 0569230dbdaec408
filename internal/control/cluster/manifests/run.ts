import type { InformerDeps } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { Deployer } from "./deployer.ts";
import { Folder } from "./folder.ts";

export interface ManifestsDeps extends InformerDeps {
  directory: string;
  /** The names of `--disable` that are no built-in part. */
  disabled: readonly string[];
  nodeName: string;
}

const FOLDER = "manifests";
// Lets an editor finish its renames, and a copy bring its other files.
const GATHER_MS = 200;
const POLL_MS = 15_000;

/** Applies the manifests folder now and on each change, until the signal aborts. An empty folder loads nothing more. */
export async function runManifests(deps: ManifestsDeps, signal: AbortSignal): Promise<void> {
  const { directory, disabled, log } = deps;
  const queue = new WorkQueue({ ...deps, backoff: { initialMs: 100, maxMs: POLL_MS } });
  using folder = new Folder(directory, () => queue.addAfter(FOLDER, GATHER_MS));
  await folder.create().catch((error: unknown) => log.warn("cannot make the manifests folder", { directory, error }));
  let deployer: Deployer | undefined;
  queue.add(FOLDER);
  await queue.run(async () => {
    const { files, needsPolling } = await folder.list();
    if (files.length > 0 || disabled.length > 0)
      deployer ??= new (await import("./deployer.ts")).Deployer(deps, signal);
    const delayMs = Math.min((await deployer?.sync(files)) ?? Infinity, needsPolling ? POLL_MS : Infinity);
    return delayMs === Infinity ? {} : { requeueAfterMs: delayMs };
  }, signal);
}
