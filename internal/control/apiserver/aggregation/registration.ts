import { API_SERVICES, type APIService } from "../../../api/generated/apiregistration-v1.ts";
import { own, semanticEqual } from "../../../api/json.ts";
import { ignoring } from "../../../api/status.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { MANAGED } from "../../resources/apiregistration/local.ts";
import type { Pipeline } from "../registry/dispatch.ts";

export const CUSTOM_PRIORITIES = { groupPriorityMinimum: 1000, versionPriority: 100 };
const CONTINUOUSLY = "true";

/** Keeps an APIService for each version that a definition serves, until aborted. One without the label is left alone. */
export async function registerCustomVersions(pipeline: Pipeline, signal: AbortSignal): Promise<void> {
  const { cluster, registry } = pipeline;
  if (registry.find(API_SERVICES) === undefined) return;
  const groups = new WorkQueue({ ...cluster, backoff: { initialMs: 5, maxMs: 30_000 } });
  using subscriptions = new DisposableStack();
  subscriptions.defer(registry.custom.listen((group) => groups.add(group)));
  subscriptions.defer(
    cluster.cached(API_SERVICES).subscribe(({ current, object }) => {
      if (current === undefined || isManaged(current)) groups.add(object.spec.group ?? "");
    }),
  );
  for (const group of registry.custom.groups) groups.add(group);
  await groups.run((group) => register(pipeline, group, signal), signal);
}

async function register({ cluster, registry }: Pipeline, group: string, signal: AbortSignal): Promise<undefined> {
  const { client } = cluster;
  const versions = registry.custom.inGroup(group).flatMap(({ outline }) => outline.spec.versions ?? []);
  const missing = new Set(versions.filter(({ served }) => served).map(({ name }) => name));
  for (const existing of cluster.cached(API_SERVICES).list()) {
    const {
      metadata,
      spec: { version = "" },
    } = existing;
    if (existing.spec.group !== group) continue;
    const isWanted = missing.delete(version);
    const spec = { group, version, ...CUSTOM_PRIORITIES };
    if (!isManaged(existing) || (isWanted && semanticEqual(existing.spec, spec))) continue;
    if (isWanted) await client.update(API_SERVICES, { ...existing, spec }, { signal });
    else
      await ignoring(
        "NotFound",
        client.delete(API_SERVICES, metadata, { preconditions: { uid: metadata.uid }, signal }),
      );
  }
  for (const version of missing) {
    const metadata = { name: `${version}.${group}`, labels: { [MANAGED]: CONTINUOUSLY } };
    await client.create(API_SERVICES, { metadata, spec: { group, version, ...CUSTOM_PRIORITIES } }, { signal });
  }
}

function isManaged({ metadata }: APIService): boolean {
  return own(metadata.labels, MANAGED) === CONTINUOUSLY;
}
