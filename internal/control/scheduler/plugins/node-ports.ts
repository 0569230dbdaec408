import type { ContainerPort, Pod } from "../../../api/generated/core-v1.ts";
import { hostPortsClash, hostPortsOf } from "../../../api/pod.ts";
import { type Plugin, resolvable } from "../framework.ts";

const TAKEN = resolvable("node(s) didn't have free ports for the requested pod ports");

export const nodePorts: Plugin = {
  name: "NodePorts",
  mayHelp: ({ pod }, event) =>
    event.of === "pod" ? event.change === "removed" && usesAny(event.pod, hostPortsOf(pod)) : event.change === "added",
  preFilter({ pod }) {
    const wanted = hostPortsOf(pod);
    if (wanted.length === 0) return undefined;
    return {
      filter: ({ load }) => (load.pods.values().some((other) => usesAny(other.pod, wanted)) ? TAKEN : undefined),
    };
  },
};

function usesAny(pod: Pod, ports: readonly ContainerPort[]): boolean {
  return hostPortsOf(pod).some((used) => ports.some((port) => hostPortsClash(port, used)));
}
