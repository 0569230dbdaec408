import type { Pod } from "../../../api/generated/core-v1.ts";
import type { Container, ContainerStatus, PodSandbox } from "../../../grpc/generated/cri.ts";
import type { Cri } from "../../runtime/cri.ts";
import { POD_UID_LABEL } from "../../runtime/notices.ts";
import { CRASHES_ANNOTATION, createdResourcesOf, HASH_ANNOTATION, RANGES_ANNOTATION } from "../spec/labels.ts";
import { readTerminationMessage } from "./container-files.ts";
import { membersOf, type Run, type Sandbox } from "./state.ts";

const RUN_STATES = {
  CONTAINER_CREATED: "created",
  CONTAINER_RUNNING: "running",
  CONTAINER_EXITED: "exited",
  CONTAINER_UNKNOWN: "unknown",
} as const;

export async function listPodObjects(
  cri: Cri,
  uid: string,
  signal: AbortSignal,
): Promise<{ sandboxes: PodSandbox[]; containers: Container[] }> {
  const filter = { labelSelector: { [POD_UID_LABEL]: uid } };
  const [{ items }, { containers }] = await Promise.all([
    cri.listPodSandbox({ filter }, { signal }),
    cri.listContainers({ filter }, { signal }),
  ]);
  return { sandboxes: items, containers };
}

/** What the runtime has of one pod, as of the last `refresh`. Details are asked for only when a state has changed. */
export class PodObserver {
  readonly #cri: Cri;
  // CRI shows a sandbox that died and one that was stopped alike.
  readonly #stopped = new Set<string>();
  sandboxes: readonly Sandbox[] = [];
  runs: readonly Run[] = [];

  constructor(cri: Cri) {
    this.#cri = cri;
  }

  async refresh(pod: Pod, signal: AbortSignal): Promise<void> {
    const listed = await listPodObjects(this.#cri, pod.metadata.uid, signal);
    const [sandboxes, runs] = await Promise.all([
      Promise.all(listed.sandboxes.map((sandbox) => this.#readSandbox(sandbox, signal))),
      Promise.all(listed.containers.map((container) => this.#readRun(pod, container, signal))),
    ]);
    this.sandboxes = sandboxes.sort(newestFirst);
    this.runs = runs.sort(newestFirst);
    for (const id of this.#stopped) if (!this.has(id)) this.#stopped.delete(id);
  }

  has(id: string): boolean {
    return [...this.sandboxes, ...this.runs].some((known) => known.id === id);
  }

  async stopSandbox({ id }: Sandbox, signal: AbortSignal): Promise<void> {
    await this.#cri.stopPodSandbox({ podSandboxId: id }, { signal });
    this.#stopped.add(id);
  }

  async #readSandbox(listed: PodSandbox, signal: AbortSignal): Promise<Sandbox> {
    const { id, metadata, state, runtimeHandler, annotations } = listed;
    const known = this.sandboxes.find((sandbox) => sandbox.id === id && sandbox.state === "ready");
    const facts = { id, attempt: metadata?.attempt ?? 0, handler: runtimeHandler };
    if (state !== "SANDBOX_READY") return { ...facts, state: this.#stopped.has(id) ? "stopped" : "dead", ips: [] };
    if (known !== undefined) return known;
    const network = (await this.#cri.podSandboxStatus({ podSandboxId: id }, { signal })).status?.network;
    const ips = network?.ip ? [network.ip, ...network.additionalIps.map(({ ip }) => ip)] : [];
    return { ...facts, state: "ready", ips, madeInRanges: annotations[RANGES_ANNOTATION]?.split(",").filter(Boolean) };
  }

  async #readRun(pod: Pod, { id, podSandboxId, state }: Container, signal: AbortSignal): Promise<Run> {
    const known = this.runs.find((run) => run.id === id && run.state === RUN_STATES[state]);
    if (known !== undefined) return known;
    const { status } = await this.#cri.containerStatus({ containerId: id }, { signal });
    if (status === undefined) throw new Error(`the runtime has no status for container ${id}`);
    const run = runOf(status, podSandboxId);
    if (run.state !== "exited") return run;
    const container = membersOf(pod).find((member) => member.container.name === run.name)?.container;
    const left = container && (await readTerminationMessage(pod, container, run, status.exitCode !== 0));
    const message = [status.message, left].filter(Boolean).join(": ");
    return {
      ...run,
      exit: { code: status.exitCode, reason: status.reason, message, finishedMs: millisOf(status.finishedAt) },
    };
  }
}

// By attempt, not by time: the clock may have stepped between two runs.
export function newestFirst(a: { attempt: number }, b: { attempt: number }): number {
  return b.attempt - a.attempt;
}

function runOf(
  { id, metadata, state, image, imageRef, annotations, startedAt, user, resources }: ContainerStatus,
  sandboxId: string,
): Run {
  const linux = user?.linux && {
    uid: Number(user.linux.uid),
    gid: Number(user.linux.gid),
    supplementalGroups: user.linux.supplementalGroups.map(Number),
  };
  return {
    id,
    name: metadata?.name ?? "",
    attempt: metadata?.attempt ?? 0,
    sandboxId,
    state: RUN_STATES[state],
    image: image?.image ?? "",
    imageId: imageRef,
    hash: annotations[HASH_ANNOTATION],
    crashes: Number(annotations[CRASHES_ANNOTATION]) || 0,
    startedMs: millisOf(startedAt),
    user: linux && { linux },
    createdWith: createdResourcesOf(annotations),
    limits: resources?.linux,
  };
}

function millisOf(nanos: bigint): number | undefined {
  return nanos > 0n ? Number(nanos / 1_000_000n) : undefined;
}
