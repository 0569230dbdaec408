import type { Node, Pod } from "../../api/generated/core-v1.ts";
import type { Resource } from "../../api/object.ts";
import { allSynced, type Informer, type InformerDeps, type Informers } from "../../client/informer.ts";
import type { ClusterEvent, Idly, Plugin } from "./framework.ts";
import type { ProfileSettings } from "./settings.ts";

/** What the plugins for volumes and devices get from the scheduler. */
export interface ClaimDeps extends InformerDeps {
  informers: Informers;
  nodes: Informer<Node>;
  pods: Informer<Pod>;
  notify(event: ClusterEvent): void;
  idly: Idly;
}

export type VolumePluginName = "VolumeRestrictions" | "NodeVolumeLimits" | "VolumeBinding" | "VolumeZone";
export type Hooks = Omit<Plugin, "name">;

/** Makes some plugins for one profile. What they hold and assume is shared by all profiles. */
export type PluginMaker<Name extends string> = (args: ProfileSettings["args"]) => Record<Name, Hooks>;

/** Reads these kinds, then passes each change on to the waiting pods. */
export async function follow(deps: ClaimDeps, resources: readonly Resource[], signal: AbortSignal): Promise<void> {
  await allSynced(
    resources.map((resource) => deps.informers.of(resource)),
    signal,
  );
  for (const resource of resources) {
    deps.informers.of(resource).subscribe(({ old, current, object }) => {
      deps.notify({ of: "object", change: current ? "written" : "deleted", resource, object, old });
    });
  }
}

/** The object that the event is about, if it is of this kind. */
export function changed<T>(event: ClusterEvent, resource: Resource<T>): T | undefined {
  return event.of === "object" && event.resource === resource ? (event.object as T) : undefined;
}
