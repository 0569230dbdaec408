import { Channel } from "../../grpc/client.ts";
import { decodeMessage } from "../../grpc/codec.ts";
import {
  type ContainerDelete,
  type Envelope,
  EVENTS,
  IMAGES,
  LEASES,
  SCHEMA,
  type TaskExit,
} from "../../grpc/generated/containerd.ts";
import { CONTENT } from "../../grpc/generated/containerd-content.ts";
import { SNAPSHOTS } from "../../grpc/generated/containerd-snapshots.ts";
import { RUNTIME_SERVICE } from "../../grpc/generated/cri.ts";

/** Where containerd keeps all that CRI makes. */
export const CRI_NAMESPACE = "k8s.io";

export type ContainerdApi = ReturnType<typeof connectContainerd>;

/** containerd's own API, for what CRI does not offer. */
export function connectContainerd(socketPath: string) {
  const channel = new Channel(`unix://${socketPath}`, { "containerd-namespace": CRI_NAMESPACE });
  return {
    events: channel.clientOf(EVENTS),
    images: channel.clientOf(IMAGES),
    leases: channel.clientOf(LEASES),
    content: channel.clientOf(CONTENT),
    snapshots: channel.clientOf(SNAPSHOTS),
    runtime: channel.clientOf(RUNTIME_SERVICE),
    [Symbol.dispose]: () => channel[Symbol.dispose](),
  };
}

export function decodeEvent({ topic, event }: Envelope): { kind: "exited" | "deleted"; id: string } | undefined {
  if (event === undefined) return undefined;
  if (topic === "/containers/delete") {
    return { kind: "deleted", id: decodeMessage<ContainerDelete>(SCHEMA, "ContainerDelete", event.value).id };
  }
  const { containerId, id } = decodeMessage<TaskExit>(SCHEMA, "TaskExit", event.value);
  // Any other id is that of an exec, such as a probe.
  return id === containerId ? { kind: "exited", id } : undefined;
}
