import type {
  Container,
  ContainerStateWaiting,
  ContainerUser,
  Pod,
  ResourceRequirements,
} from "../../../api/generated/core-v1.ts";
import { isSidecar } from "../../../api/pod.ts";
import type { LinuxContainerResources } from "../../../grpc/generated/cri.ts";

/** All that decides what happens to a pod next, and what its status says. */
export interface PodState {
  pod: Pod;
  /** Newest first. */
  sandboxes: readonly Sandbox[];
  /** Newest first. */
  runs: readonly Run[];
  /** Why a container, by name, did not start when it was last tried. */
  failures: ReadonlyMap<string, ContainerStateWaiting>;
  /** Whether the node has ended the pod, or the API no longer has it. */
  dismissed: boolean;
  nowMs: number;
}

export interface Sandbox {
  id: string;
  attempt: number;
  /** A dead sandbox holds its address until it is stopped. */
  state: "ready" | "dead" | "stopped";
  ips: readonly string[];
  /** The node's pod ranges when it was made: empty if not known then, and unset if an earlier release made it. */
  madeInRanges?: readonly string[];
  /** The runtime's name for what runs it. Empty for the default. */
  handler: string;
}

/** One run of a container. Each restart is a new container in the runtime, with the next `attempt`. */
export interface Run {
  id: string;
  name: string;
  attempt: number;
  /** Unset when the runtime has no record of the run, and only the pod's status tells of it. */
  sandboxId?: string;
  /** "unknown" may still have processes. */
  state: "created" | "running" | "exited" | "unknown";
  image: string;
  imageId: string;
  hash?: string;
  /** How many short runs in a row came before this one. */
  crashes: number;
  startedMs?: number;
  exit?: Exit;
  user?: ContainerUser;
  health?: Health;
  createdWith?: ResourceRequirements;
  /** As the runtime had them when the run was first seen in this state. */
  limits?: Limits;
  /** Set while it has other resources than its pod holds: how it will get those. */
  resize?: "inPlace" | "restart";
  /** The kubelet stopped it in order to start it again, so its exit code decides nothing. */
  replaced?: boolean;
}

export type Limits = Pick<LinuxContainerResources, "cpuShares" | "cpuQuota" | "memoryLimitInBytes">;

export interface Exit {
  code: number;
  reason: string;
  message?: string;
  finishedMs?: number;
}

export interface Health {
  started: boolean;
  ready: boolean;
  failed?: "liveness" | "startup";
}

export interface Member {
  container: Container & { targetContainerName?: string };
  role: "init" | "sidecar" | "regular" | "ephemeral";
}

/** The pod's containers, in the order in which they start. */
export function membersOf({ spec }: Pod): Member[] {
  return [
    ...(spec.initContainers ?? []).map(
      (container): Member => ({ container, role: isSidecar(container) ? "sidecar" : "init" }),
    ),
    ...spec.containers.map((container): Member => ({ container, role: "regular" })),
    ...(spec.ephemeralContainers ?? []).map((container): Member => ({ container, role: "ephemeral" })),
  ];
}

export function runsOf({ runs }: Pick<PodState, "runs">, name: string): Run[] {
  return runs.filter((run) => run.name === name && run.state !== "created");
}

export function isAlive({ state }: Run): boolean {
  return state === "running" || state === "unknown";
}

export function readySandbox({ sandboxes: [newest] }: Pick<PodState, "sandboxes">): Sandbox | undefined {
  return newest?.state === "ready" ? newest : undefined;
}

/** The path that an Event about one container carries. */
export function fieldPathOf({ container, role }: Member): string {
  const list = {
    init: "initContainers",
    sidecar: "initContainers",
    regular: "containers",
    ephemeral: "ephemeralContainers",
  };
  return `spec.${list[role]}{${container.name}}`;
}
