import { stat } from "node:fs/promises";
import { messageOf } from "../../../errors/inspect.ts";
import { unlessMissing } from "../../host/directories.ts";
import type { NodePods } from "../../server/pods.ts";
import type { KubeletDeps } from "../deps.ts";

// Watching the files instead would wake us for every line.
export const LOG_LOOK_MS = 10_000;
const BUSY_LOOK_MS = 1000;

/** Keeps the running containers' logs within their size. When nothing changes, a look costs one `stat` for each. */
export class LogRotator {
  readonly #deps: KubeletDeps;
  readonly #pods: Pick<NodePods, "list">;
  /** By container ID. The runtime is asked, since containers also log while their pods are unknown to us. */
  #paths = new Map<string, string>();
  /** What the pods said was running when `#paths` was made. */
  #listedFor: string | undefined;
  readonly #complaints = new Map<string, string>();

  constructor(deps: KubeletDeps, pods: Pick<NodePods, "list">) {
    this.#deps = deps;
    this.#pods = pods;
  }

  onRuntimeChange(): void {
    this.#listedFor = undefined;
  }

  /** Returns the delay until the next look. */
  async look(signal: AbortSignal): Promise<number> {
    await this.#refresh(signal);
    let isBusy = false;
    for (const [id, path] of this.#paths) {
      try {
        if (await this.#rotateIfFull(id, path, signal)) isBusy = true;
        this.#complaints.delete(id);
      } catch (error) {
        signal.throwIfAborted();
        if (this.#complaints.get(id) !== messageOf(error)) this.#deps.log.warn("cannot rotate a log", { path, error });
        this.#complaints.set(id, messageOf(error));
      }
    }
    return isBusy ? BUSY_LOOK_MS : LOG_LOOK_MS;
  }

  async #refresh(signal: AbortSignal): Promise<void> {
    const { cri } = this.#deps.runtime;
    const running = this.#pods
      .list()
      .flatMap(({ status }) => [
        status.initContainerStatuses,
        status.containerStatuses,
        status.ephemeralContainerStatuses,
      ])
      .flatMap((statuses) => statuses?.filter(({ state }) => state.running).map(({ containerID }) => containerID))
      .join();
    if (running === this.#listedFor) return;
    const { containers } = await cri.listContainers({ filter: { state: { state: "CONTAINER_RUNNING" } } }, { signal });
    const paths = new Map<string, string>();
    for (const { id } of containers) {
      const path = this.#paths.get(id) ?? (await cri.containerStatus({ containerId: id }, { signal })).status?.logPath;
      if (path) paths.set(id, path);
    }
    for (const id of this.#complaints.keys()) if (!paths.has(id)) this.#complaints.delete(id);
    this.#paths = paths;
    this.#listedFor = running;
  }

  async #rotateIfFull(containerId: string, path: string, signal: AbortSignal): Promise<boolean> {
    const { runtime, config, clock } = this.#deps;
    const reopen = () => runtime.cri.reopenContainerLog({ containerId });
    const file = await unlessMissing(stat(path));
    if (file !== undefined && file.size < config.kubelet.logMaxBytes) return false;
    const { containers } = await runtime.cri.listContainers({ filter: { id: containerId } }, { signal });
    if (containers[0]?.state !== "CONTAINER_RUNNING") return false;
    // We were killed midway through a rotation, or someone removed the file.
    if (file === undefined) return await reopen().then(() => false);
    const { rotateLog } = await import("./log-files.ts");
    await rotateLog(path, { maxFiles: config.kubelet.logMaxFiles, nowMs: clock.nowMs(), reopen }, signal);
    return true;
  }
}
