import { KUBELET_PORT } from "../../../api/built-ins.ts";
import { findCondition, withCondition } from "../../../api/conditions.ts";
import type { ContainerImage, Node, NodeCondition, NodeStatus } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { ARCHITECTURE, KUBERNETES_VERSION } from "../../../api/version.ts";
import type { Image, VersionResponse } from "../../../grpc/generated/cri.ts";
import type { PreparedHost } from "../../host/prepare.ts";
import type { Pressure } from "../eviction/evictor.ts";
import type { RuntimeFeatures } from "./runtime-check.ts";

export interface NodeFacts {
  /** Unset where a cloud controller reports them. */
  addresses: NodeStatus["addresses"];
  host: Pick<PreparedHost, "machine" | "capacity" | "allocatable">;
  devices: Pick<PreparedHost, "capacity" | "allocatable">;
  runtime: Pick<VersionResponse, "runtimeName" | "runtimeVersion">;
  features: RuntimeFeatures;
  pressures: ReadonlySet<Pressure>;
  images: ContainerImage[];
  /** Why the node cannot run pods. */
  obstacle: string | undefined;
}

const MAX_IMAGES = 50;
const MAX_NAMES_PER_IMAGE = 5;

const PRESSURES = [
  {
    type: "MemoryPressure",
    what: "memory",
    good: "KubeletHasSufficientMemory",
    bad: "KubeletHasInsufficientMemory",
  },
  {
    type: "DiskPressure",
    what: "disk space",
    good: "KubeletHasNoDiskPressure",
    bad: "KubeletHasDiskPressure",
  },
  {
    type: "PIDPressure",
    what: "process IDs",
    good: "KubeletHasSufficientPID",
    bad: "KubeletHasInsufficientPID",
  },
] as const;

/** The parts of the status that are the kubelet's. Resources that others have added to the capacity stay. */
export function renderNodeStatus(old: Partial<NodeStatus>, facts: NodeFacts, now: string): NodeStatus {
  const { addresses, host, runtime, devices } = facts;
  const { machine } = host;
  const capacity = { ...old.capacity, ...devices.capacity, ...host.capacity };
  return {
    ...facts.features,
    capacity,
    allocatable: { ...capacity, ...devices.allocatable, ...host.allocatable },
    conditions: findingsOf(facts).flatMap((finding) => {
      const known = (old.conditions ?? []).filter(({ type }) => type === finding.type);
      return withCondition(known, { ...finding, lastHeartbeatTime: now }, now);
    }),
    addresses,
    daemonEndpoints: { kubeletEndpoint: { Port: KUBELET_PORT } },
    nodeInfo: {
      machineID: machine.machineId,
      systemUUID: machine.systemUuid,
      bootID: machine.bootId,
      kernelVersion: machine.kernelVersion,
      osImage: machine.osImage,
      containerRuntimeVersion: `${runtime.runtimeName}://${runtime.runtimeVersion.replace(/^v/, "")}`,
      kubeletVersion: KUBERNETES_VERSION.gitVersion,
      kubeProxyVersion: "",
      operatingSystem: "linux",
      architecture: ARCHITECTURE,
      swap: machine.swapBytes > 0 ? { capacity: machine.swapBytes } : undefined,
    },
    images: facts.images,
  };
}

/** Whether the Node says all this already, heartbeats aside. */
export function isReported({ status: stored }: Node, status: NodeStatus): boolean {
  const { conditions = [], addresses, nodeInfo, ...rest } = status;
  return (
    semanticEqual({ ...stored, ...rest, nodeInfo: { ...stored.nodeInfo, ...nodeInfo } }, stored) &&
    (addresses === undefined || semanticEqual(addresses, stored.addresses)) &&
    conditions.every((condition) => {
      const other = findCondition(stored.conditions, condition.type);
      return semanticEqual({ ...other, lastHeartbeatTime: condition.lastHeartbeatTime }, condition);
    })
  );
}

/** The largest, which the scheduler cares about. The order is stable, so that the same images are no change. */
export function summariseImages(images: readonly Image[]): ContainerImage[] {
  return images
    .toSorted((a, b) => Number(b.size - a.size) || (a.id < b.id ? -1 : 1))
    .slice(0, MAX_IMAGES)
    .map(({ repoDigests, repoTags, size }) => ({
      names: [...repoDigests.toSorted(), ...repoTags.toSorted()].slice(0, MAX_NAMES_PER_IMAGE),
      sizeBytes: Number(size),
    }));
}

function findingsOf({ pressures: present, obstacle }: NodeFacts): NodeCondition[] {
  const pressures = PRESSURES.map(({ type, what, good, bad }) =>
    present.has(type)
      ? { type, status: "True", reason: bad, message: `the host is short of ${what}` }
      : { type, status: "False", reason: good, message: `the host has enough ${what}` },
  );
  const ready =
    obstacle === undefined
      ? { type: "Ready", status: "True", reason: "KubeletReady", message: "kubelet is posting ready status" }
      : { type: "Ready", status: "False", reason: "KubeletNotReady", message: obstacle };
  return [...pressures, ready];
}
