import { CUSTOM_RESOURCE_DEFINITIONS } from "../../api/generated/apiextensions-v1.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../api/generated/core-v1.ts";
import { STORAGE_CLASSES } from "../../api/generated/storage-v1.ts";
import { type InformerDeps, Informers } from "../../client/informer.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { retry } from "../../lifecycle/run.ts";
import { definesSnapshots } from "./names.ts";
import type { KubeletAccess } from "./nodes.ts";
import { ensureClass, removeClass } from "./storage-class.ts";

export interface LocalPathDeps extends InformerDeps, KubeletAccess {
  isEnabled: boolean;
  isServed: ServerConfig["apiServer"]["isEnabled"];
  /** Where every node keeps new volumes. By default, each has `storage` in its data directory. */
  root: string | undefined;
}

/** The server's half of local-path. Until a cluster has a use for it, it is a StorageClass and three watches. */
export async function runLocalPath(deps: LocalPathDeps, signal: AbortSignal): Promise<void> {
  if (![STORAGE_CLASSES, PERSISTENT_VOLUMES, PERSISTENT_VOLUME_CLAIMS].every(deps.isServed)) return;
  const setUp = deps.isEnabled ? ensureClass : removeClass;
  await retry(() => setUp(deps.client, signal), { ...deps, failure: "cannot set up the StorageClass", signal });
  if (!deps.isEnabled) return;
  const informers = new Informers(deps, signal);
  const any = (): boolean => true;
  const uses = [
    informers.of(PERSISTENT_VOLUME_CLAIMS).until(any, signal),
    informers.of(PERSISTENT_VOLUMES).until(any, signal),
  ];
  if (deps.isServed(CUSTOM_RESOURCE_DEFINITIONS)) {
    uses.push(informers.of(CUSTOM_RESOURCE_DEFINITIONS, { metadataOnly: true }).until(definesSnapshots, signal));
  }
  await Promise.race(uses);
  await (await import("./controller.ts")).runController(deps, informers, signal);
}
