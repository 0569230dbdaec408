import type { Pod } from "../../api/generated/core-v1.ts";
import type { ClaimDeps, Hooks, PluginMaker, VolumePluginName } from "./claim-deps.ts";
import type { Plugin } from "./framework.ts";
import type { ProfileSettings } from "./settings.ts";

type ClaimPluginName = VolumePluginName | "DynamicResources";

const PLACED_VOLUMES = [
  "persistentVolumeClaim",
  "ephemeral",
  "awsElasticBlockStore",
  "gcePersistentDisk",
  "iscsi",
  "rbd",
] as const;

/** The plugins for volumes and devices. Their code and their watches cost nothing until a pod needs them. */
export class ClaimPlugins {
  #volumes: PluginMaker<VolumePluginName> | undefined;
  #devices: PluginMaker<"DynamicResources"> | undefined;

  /** What must end before the pod's cycle, if anything. */
  load(pod: Pod, deps: ClaimDeps, signal: AbortSignal): Promise<void> | undefined {
    const lacksVolumes = this.#volumes === undefined && hasPlacedVolumes(pod);
    const lacksDevices = this.#devices === undefined && hasDeviceClaims(pod);
    if (!lacksVolumes && !lacksDevices) return undefined;
    return (async () => {
      if (lacksVolumes) this.#volumes = await (await import("./volumes/open.ts")).openVolumePlugins(deps, signal);
      if (lacksDevices) this.#devices = await (await import("./devices/open.ts")).openDevicePlugin(deps, signal);
    })();
  }

  forProfile(args: ProfileSettings["args"]): Record<ClaimPluginName, Plugin> {
    let volumes: Record<VolumePluginName, Hooks> | undefined;
    let devices: Record<"DynamicResources", Hooks> | undefined;
    const forVolumes = (name: VolumePluginName): Plugin =>
      deferred(name, (pod) => {
        volumes ??= this.#volumes?.(args);
        return hasPlacedVolumes(pod) ? volumes?.[name] : undefined;
      });
    const forDevices = deferred("DynamicResources", (pod) => {
      devices ??= this.#devices?.(args);
      return hasDeviceClaims(pod) ? devices?.DynamicResources : WITHOUT_DEVICES;
    });
    return {
      VolumeRestrictions: forVolumes("VolumeRestrictions"),
      NodeVolumeLimits: forVolumes("NodeVolumeLimits"),
      VolumeBinding: forVolumes("VolumeBinding"),
      VolumeZone: forVolumes("VolumeZone"),
      DynamicResources: { ...forDevices, preEnqueue: namesItsDeviceClaims },
    };
  }
}

// Upstream says so of every pod that has no claim, and it is a part of the message that tools read.
const WITHOUT_DEVICES: Hooks = { postFilter: () => ({ remark: "no new claims to deallocate" }) };

function deferred(name: ClaimPluginName, hooksFor: (pod: Pod) => Hooks | undefined): Plugin {
  return {
    name,
    mayHelp: (waiting, event) => hooksFor(waiting.pod)?.mayHelp?.(waiting, event) ?? false,
    preFilter: (info, nodes) => hooksFor(info.pod)?.preFilter?.(info, nodes),
    postFilter: (cycle) => hooksFor(cycle.pod.pod)?.postFilter?.(cycle) ?? {},
    reserve: (placement) => hooksFor(placement.pod)?.reserve?.(placement),
    unreserve: (placement) => hooksFor(placement.pod)?.unreserve?.(placement),
    preBind: async (placement, signal) => hooksFor(placement.pod)?.preBind?.(placement, signal),
  };
}

function hasPlacedVolumes({ spec }: Pod): boolean {
  return spec.volumes?.some((volume) => PLACED_VOLUMES.some((type) => volume[type] !== undefined)) === true;
}

function hasDeviceClaims({ spec }: Pod): boolean {
  return Boolean(spec.resourceClaims?.length);
}

/** A claim from a template has no name until its controller has made it. */
function namesItsDeviceClaims({ spec, status }: Pod): boolean {
  const isMade = (name: string) => status.resourceClaimStatuses?.some((made) => made.name === name);
  return (spec.resourceClaims ?? []).every((entry) => entry.resourceClaimName || isMade(entry.name));
}
