import { type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { StatusError } from "../../../api/status.ts";
import { metricsDefaults } from "../../resources/metrics/defaults.ts";
import type { Cluster } from "../cluster.ts";
import { coreDefaults, restoreSystemNamespaces } from "./core.ts";
import type { DefaultSet } from "./default-set.ts";
import { rbacDefaults } from "./rbac.ts";
import { systemDefaults } from "./system.ts";

/** Stores a new object as it is, with a UID and a creation time. The seeds of one turn share a commit. */
export type Seed = (resource: Resource, object: KubeObject) => Promise<void>;

/** Makes the objects that every cluster has, and repairs those that have lost something. Call it at each start. */
export async function ensureDefaultObjects(cluster: Cluster, seed: Seed): Promise<void> {
  const seeds: Promise<void>[] = [];
  const repairs: (() => Promise<void>)[] = [];
  for (const set of [
    ...coreDefaults(cluster),
    ...rbacDefaults(),
    ...systemDefaults(cluster),
    ...metricsDefaults(cluster),
  ]) {
    const cached = cluster.cached(set.resource);
    for (const wanted of set.objects) {
      const existing = cached.get(wanted.metadata);
      if (existing === undefined) seeds.push(seed(set.resource, wanted));
      else repairs.push(() => repair(cluster, set, existing, wanted));
    }
    for (const obsolete of set.isObsolete ? cached.list().filter(set.isObsolete) : []) {
      repairs.push(() => repair(cluster, set, obsolete, undefined));
    }
  }
  // Repairs go through admission, which needs the namespaces.
  await Promise.all(seeds);
  await Promise.all(repairs.map((run) => run()));
  cluster.shared(restoreSystemNamespaces);
}

async function repair({ client, log }: Cluster, set: DefaultSet, existing: KubeObject, wanted?: KubeObject) {
  const { resource } = set;
  try {
    if (wanted === undefined || set.isBeyondRepair?.(existing, wanted)) {
      await client.delete(resource, existing.metadata, { preconditions: { uid: existing.metadata.uid } });
      if (wanted !== undefined) await client.create(resource, wanted);
      return;
    }
    const repaired = set.repair?.(existing, wanted);
    if (repaired !== undefined) await client.update(resource, repaired);
  } catch (error) {
    // Another server may have been first. And a server that refused to start would leave no way to mend the object.
    if (!(error instanceof StatusError)) throw error;
    log.warn("cannot repair a default object", { resource: resource.plural, name: keyText(existing.metadata), error });
  }
}
