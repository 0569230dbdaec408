import { CUSTOM_RESOURCE_DEFINITIONS } from "../../api/generated/apiextensions-v1.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../api/generated/core-v1.ts";
import { STORAGE_CLASSES } from "../../api/generated/storage-v1.ts";
import { EventRecorder } from "../../client/event-recorder.ts";
import { allSynced, type Informers } from "../../client/informer.ts";
import { type Part, runAll } from "../../lifecycle/run.ts";
import type { Context } from "./context.ts";
import { runExpander } from "./expander.ts";
import type { LocalPathDeps } from "./local-path.ts";
import { COMPONENT, definesSnapshots } from "./names.ts";
import { Nodes } from "./nodes.ts";
import { runProvisioner } from "./provisioner.ts";
import { runReclaimer } from "./reclaimer.ts";

export async function runController(deps: LocalPathDeps, informers: Informers, signal: AbortSignal): Promise<void> {
  const { client, clock, log, root } = deps;
  const watched = {
    claims: informers.of(PERSISTENT_VOLUME_CLAIMS),
    volumes: informers.of(PERSISTENT_VOLUMES),
    classes: informers.of(STORAGE_CLASSES),
  };
  await allSynced(Object.values(watched), signal);
  const events = new EventRecorder(deps, { component: COMPONENT }, signal);
  const shared = { client, clock, log, root, events, nodes: new Nodes(deps), ...watched };
  const parts = [runProvisioner, runReclaimer, runExpander].map(
    (run): Part =>
      (own) =>
        run({ ...shared, signal: own }),
  );
  if (deps.isServed(CUSTOM_RESOURCE_DEFINITIONS)) {
    parts.push((own) => runSnapshots({ ...shared, signal: own }, informers));
  }
  await runAll(parts, signal);
}

async function runSnapshots(context: Context, informers: Informers): Promise<void> {
  const definitions = informers.of(CUSTOM_RESOURCE_DEFINITIONS, { metadataOnly: true });
  await definitions.until(definesSnapshots, context.signal);
  await (await import("./snapshots/snapshotter.ts")).runSnapshotter(context, definitions);
}
