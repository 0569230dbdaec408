import type { ContainerPort, Pod } from "../../../api/generated/core-v1.ts";
import { isSidecar } from "../../../api/pod.ts";
import type { Plugin } from "../framework.ts";

export const nodePorts: Plugin = {
  name: "NodePorts",
  wakesOn: ["podRemoved"],
  preFilter({ pod }) {
    const wanted = hostPortsOf(pod);
    if (wanted.length === 0) return undefined;
    return {
      filter({ load }) {
        const taken = load.pods.values().flatMap((other) => hostPortsOf(other.pod));
        const isTaken = taken.some((used) => wanted.some((port) => clash(port, used)));
        return isTaken ? "node(s) didn't have free ports for the requested pod ports" : undefined;
      },
    };
  },
};

function hostPortsOf({ spec }: Pod): ContainerPort[] {
  const lasting = [...(spec.initContainers ?? []).filter(isSidecar), ...spec.containers];
  return lasting.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));
}

function clash(a: ContainerPort, b: ContainerPort): boolean {
  if (a.hostPort !== b.hostPort || (a.protocol ?? "TCP") !== (b.protocol ?? "TCP")) return false;
  return a.hostIP === b.hostIP || [a, b].some(({ hostIP }) => !hostIP || hostIP === "0.0.0.0");
}
