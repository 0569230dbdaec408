import { EventRecorder } from "../../client/event-recorder.ts";
import { kubeletPortSettings } from "../../config/kubelet-arguments.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { ClusterAccess } from "../config.ts";
import { CsiVolumes } from "../csi/volumes.ts";
import { ResourceClaims } from "../devices/claims.ts";
import { DevicePlugins } from "../devices/plugins.ts";
import { type PluginHandler, runPluginRegistry } from "../plugins/registry.ts";
import { runKubeletServer } from "../server/server.ts";
import { NodeStorage } from "../volumes/storage/node-storage.ts";
import type { KubeletDeps } from "./deps.ts";
import { type EvictorDeps, runEvictor } from "./eviction/evictor.ts";
import { Housekeeper } from "./housekeeping/housekeeper.ts";
import { KubeletMetrics } from "./metrics/recorder.ts";
import { NodeKeeper } from "./node/keeper.ts";
import { PodManager } from "./pods/manager.ts";
import { serveShutdown } from "./shutdown.ts";

/** Keeps the Node and runs its pods until the signal aborts. The pods' containers run on. */
export async function runKubelet(
  given: Omit<KubeletDeps, "events" | "metrics">,
  tls: ClusterAccess["tls"],
  signal: AbortSignal,
): Promise<void> {
  const { nodeName, kubelet: settings } = given.config;
  const limits = { portSettings: kubeletPortSettings(settings), streamIdleMs: settings.streamIdleMs };
  const events = new EventRecorder(given, { component: "kubelet", host: nodeName }, signal);
  const metrics = new KubeletMetrics(given.clock);
  const deps = { ...given, events, metrics, runtime: { ...given.runtime, cri: metrics.measuring(given.runtime.cri) } };
  const plugins = new DevicePlugins(deps);
  const node = new NodeKeeper(deps, plugins);
  const csi = new CsiVolumes({ ...deps, node }, signal);
  const claims = new ResourceClaims(deps, signal);
  await Promise.all([plugins.load(), csi.load(), claims.load()]);
  const handlers: Record<string, PluginHandler> = {
    CSIPlugin: (info, own) => csi.drivers.register(info, own),
    DRAPlugin: (info, own) => claims.drivers.register(info, own),
  };
  const onImageUsed = (imageId: string): void => {
    node.onImageUsed(imageId);
    housekeeper.onImageUsed(imageId);
  };
  const storage = new NodeStorage({ ...deps, node, csi });
  const pods = new PodManager({ ...deps, node, plugins, csi, storage, claims, onImageUsed });
  const housekeeper = new Housekeeper(deps, pods, () => node.onImagesChanged());
  const evictor: EvictorDeps = {
    ...deps,
    pods,
    setPressures: (pressures) => node.setPressures(pressures),
    reclaimDisk: (own) => housekeeper.reclaim(own),
  };
  await runAll(
    [
      (own) => node.run(own),
      (own) => pods.run(own),
      (own) => serveShutdown({ ...deps, pods }, own),
      (own) => plugins.run(own),
      (own) => csi.run(own),
      (own) => claims.drivers.run(own),
      (own) => runPluginRegistry({ ...deps, handlers }, own),
      (own) => housekeeper.run(own),
      (own) => runEvictor(evictor, own),
      (own) => runKubeletServer({ ...deps, ...limits, nodeName, tls, pods, storageUsage: storage.usage }, own),
    ],
    signal,
  );
}
