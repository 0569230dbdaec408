import { join } from "node:path";
import type { Container, Pod } from "../../api/generated/core-v1.ts";
import { isSidecar } from "../../api/pod.ts";
import { unitsOf } from "../../api/quantity.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { ContainerAllocateResponse } from "../../grpc/generated/device-plugin.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { listNames } from "../host/directories.ts";
import { isPodUid, PODS_DIRECTORY, podDirectory } from "../host/paths.ts";
import type { DevicePlugins, Plugin } from "./plugins.ts";

/** What a container needs in order to use its devices. */
export type Grant = ContainerAllocateResponse;

interface Assignment {
  container: string;
  resource: string;
  ids: string[];
  /** The grant holds for this sandbox only: after a reboot, a device may have another path. */
  sandboxId: string;
  grant: Grant;
}

const CALL_TIMEOUT_MS = 30_000;

/** Which container has which device. It is kept in each pod's directory, and so outlasts a restart and a reboot. */
export class DeviceAssignments {
  readonly #plugins: Pick<DevicePlugins, "manages" | "of">;
  readonly #byPod = new Map<string, Assignment[]>();
  readonly #listeners = new Set<() => void>();
  readonly #turns = new Map<string, Turns>();

  constructor(plugins: Pick<DevicePlugins, "manages" | "of">) {
    this.#plugins = plugins;
  }

  async load(): Promise<void> {
    const reads = (await listNames(PODS_DIRECTORY)).filter(isPodUid).map(async (uid) => {
      const text = await readTextIfPresent(pathOf(uid));
      if (text !== undefined) this.#byPod.set(uid, JSON.parse(text));
    });
    await Promise.all(reads);
  }

  /** Throws while a plugin, or enough of its devices, are not there. The pod's calls must not overlap. */
  async grant(pod: Pod, container: Container, sandboxId: string, signal: AbortSignal): Promise<Grant> {
    const grants: Grant[] = [];
    for (const [resource, amount] of Object.entries(container.resources.limits ?? {})) {
      if (!this.#plugins.manages(resource) || unitsOf(amount) === 0n) continue;
      const wanted = { container: container.name, resource, sandboxId };
      const turns = this.#turns.get(resource) ?? new Turns();
      this.#turns.set(resource, turns);
      const { ids, grant } = await turns.take(() => this.#assign(pod, wanted, Number(unitsOf(amount)), signal));
      const plugin = this.#plugins.of(resource);
      if (plugin?.options.preStartRequired) {
        await plugin.client.preStartContainer({ devicesIds: ids }, { signal, timeoutMs: CALL_TIMEOUT_MS });
      }
      grants.push(grant);
    }
    return {
      envs: Object.assign({}, ...grants.map(({ envs }) => envs)),
      annotations: Object.assign({}, ...grants.map(({ annotations }) => annotations)),
      mounts: grants.flatMap(({ mounts }) => mounts),
      devices: grants.flatMap(({ devices }) => devices),
      cdiDevices: grants.flatMap(({ cdiDevices }) => cdiDevices),
    };
  }

  /** For a pod of which nothing runs any more. */
  release(uid: string): void {
    if (this.#byPod.delete(uid)) for (const listener of this.#listeners) listener();
  }

  onRelease(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async #assign(
    pod: Pod,
    wanted: Omit<Assignment, "ids" | "grant">,
    count: number,
    signal: AbortSignal,
  ): Promise<Assignment> {
    const { uid } = pod.metadata;
    const { resource, container, sandboxId } = wanted;
    const own = this.#byPod.get(uid) ?? [];
    const earlier = own.find((it) => it.container === container && it.resource === resource);
    if (earlier?.sandboxId === sandboxId) return earlier;
    const plugin = this.#plugins.of(resource);
    if (plugin === undefined) throw new Error(`the device plugin for ${resource} has not registered`);
    const { kept, free } = this.#sortDevices(pod, resource, earlier, plugin.healthy);
    if (kept.length + free.length < count) {
      throw new Error(`${count} of ${resource} are needed, and ${kept.length + free.length} are healthy and free`);
    }
    const ids = await choose(plugin, { kept: kept.slice(0, count), free, count }, signal);
    const request = { containerRequests: [{ devicesIds: ids }] };
    const [grant] = (await plugin.client.allocate(request, { signal, timeoutMs: CALL_TIMEOUT_MS })).containerResponses;
    if (grant === undefined) throw new Error(`the device plugin for ${resource} gave an empty answer`);
    const assignment = { ...wanted, ids, grant };
    const all = [...own.filter((it) => it !== earlier), assignment];
    await writeFileDurably(pathOf(uid), JSON.stringify(all), { mode: 0o600 });
    this.#byPod.set(uid, all);
    return assignment;
  }

  /** A container keeps the devices that it had, and next takes those of init containers, which have ended. */
  #sortDevices(pod: Pod, resource: string, earlier: Assignment | undefined, healthy: readonly string[]) {
    const inits = (pod.spec.initContainers ?? []).filter((it) => !isSidecar(it)).map(({ name }) => name);
    const ofResource = (assignments: Assignment[] = []) => assignments.filter((it) => it.resource === resource);
    const ended = ofResource(this.#byPod.get(pod.metadata.uid)).filter((it) => inits.includes(it.container));
    const others = ofResource([...this.#byPod.values()].flat()).filter((it) => it !== earlier && !ended.includes(it));
    const taken = new Set(others.flatMap(({ ids }) => ids));
    const reusable = [...(earlier?.ids ?? []), ...ended.flatMap(({ ids }) => ids)].filter((id) => !taken.has(id));
    const kept = [...new Set(reusable)].filter((id) => healthy.includes(id));
    return { kept, free: healthy.filter((id) => !taken.has(id) && !kept.includes(id)) };
  }
}

async function choose(
  { client, options }: Plugin,
  { kept, free, count }: { kept: string[]; free: string[]; count: number },
  signal: AbortSignal,
): Promise<string[]> {
  const ask = { availableDeviceIDs: [...kept, ...free], mustIncludeDeviceIDs: kept, allocationSize: count };
  const answer =
    options.getPreferredAllocationAvailable && kept.length < count
      ? await client.getPreferredAllocation({ containerRequests: [ask] }, { signal, timeoutMs: CALL_TIMEOUT_MS })
      : undefined;
  const preferred = answer?.containerResponses[0]?.deviceIDs.filter((id) => free.includes(id)) ?? [];
  return [...new Set([...kept, ...preferred, ...free])].slice(0, count);
}

function pathOf(uid: string): string {
  return join(podDirectory(uid), "devices.json");
}
