import { isConditionTrue } from "../../../api/conditions.ts";
import type { ContainerStateTerminated, ContainerStatus, Pod } from "../../../api/generated/core-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished, isPodReady, isSidecar } from "../../../api/pod.ts";
import type { Column, Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn, orNone, since } from "../tables/common.ts";

export const podColumns: Column<Pod>[] = [
  nameColumn,
  { name: "Ready", description: "Containers that are ready, out of those that keep running.", cell: readyCell },
  { name: "Status", description: "What the pod is doing, or why it is not running.", cell: statusCell },
  { name: "Restarts", description: "How often its containers have restarted, and when last.", cell: restartsCell },
  ageColumn,
  { name: "IP", wide: true, description: "Its first address.", cell: ({ status }) => orNone(status.podIP) },
  { name: "Node", wide: true, description: "The node that it runs on.", cell: ({ spec }) => orNone(spec.nodeName) },
  {
    name: "Nominated Node",
    wide: true,
    description: "The node where other pods are making room for it.",
    cell: ({ status }) => orNone(status.nominatedNodeName),
  },
  { name: "Readiness Gates", wide: true, description: "Its own conditions for readiness that hold.", cell: gatesCell },
];

export const podRowConditions: Strategy<Pod>["rowConditions"] = (pod) => {
  if (!isPodFinished(pod)) return undefined;
  const reason = pod.status.phase;
  const message = reason === "Succeeded" ? "The pod has completed successfully." : "The pod failed.";
  return [{ type: "Completed", status: "True", reason, message }];
};

interface Progress {
  sidecarCount: number;
  /** The statuses of the init containers that have had their turn, the blocking one included. */
  reached: ContainerStatus[];
  /** Those of them that are sidecars. */
  sidecars: ContainerStatus[];
  /** The init container that the pod waits for. */
  blocking: ContainerStatus | undefined;
  /** The statuses of the main containers, or undefined while they wait for an init container. */
  main: ContainerStatus[] | undefined;
}

function progressOf({ spec, status }: Pod): Progress {
  const sidecarNames = new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name));
  const all = status.initContainerStatuses ?? [];
  const blocking = all.find((it) => it.state.terminated?.exitCode !== 0 && !(sidecarNames.has(it.name) && it.started));
  const reached = blocking ? all.slice(0, all.indexOf(blocking) + 1) : all;
  const isInitialized = !blocking || isConditionTrue(status.conditions, "Initialized");
  const sidecars = reached.filter(({ name }) => sidecarNames.has(name));
  const main = isInitialized ? (status.containerStatuses ?? []) : undefined;
  return { sidecarCount: sidecarNames.size, reached, sidecars, blocking, main };
}

function readyCell(pod: Pod): string {
  const { sidecarCount, sidecars, main = [] } = progressOf(pod);
  const readySidecars = sidecars.filter(
    ({ started, ready, state }) => started && ready && state.terminated?.exitCode !== 0,
  );
  return `${readySidecars.length + main.filter(isServing).length}/${pod.spec.containers.length + sidecarCount}`;
}

function isServing(container: ContainerStatus): boolean {
  return container.ready && container.state.running !== undefined && troubleOf(container) === undefined;
}

function statusCell(pod: Pod): string {
  const { status } = pod;
  if (isTerminating(pod) && status.reason === "NodeLost") return "Unknown";
  if (isTerminating(pod) && !isPodFinished(pod)) return "Terminating";
  const { reached, blocking, main = [] } = progressOf(pod);
  const isGated = status.conditions?.some(
    ({ type, reason }) => type === "PodScheduled" && reason === "SchedulingGated",
  );
  const ofPod = isGated ? "SchedulingGated" : (status.reason ?? status.phase ?? "");
  const position = `${reached.length - 1}/${pod.spec.initContainers?.length ?? 0}`;
  const ofInit = blocking && `Init:${initTroubleOf(blocking) ?? position}`;
  const reason = main.map(troubleOf).find((it) => it !== undefined) ?? ofInit ?? ofPod;
  // One container that has completed says little while another serves.
  if (reason !== "Completed" || !main.some(isServing)) return reason;
  return isPodReady(pod) ? "Running" : "NotReady";
}

function troubleOf({ state: { waiting, terminated } }: ContainerStatus): string | undefined {
  return waiting?.reason ?? (terminated && endOf(terminated));
}

function initTroubleOf({ state: { waiting, terminated } }: ContainerStatus): string | undefined {
  if (terminated) return endOf(terminated);
  return waiting?.reason === "PodInitializing" ? undefined : waiting?.reason;
}

function endOf({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

function restartsCell(pod: Pod, nowMs: number): string {
  const { reached, sidecars, main } = progressOf(pod);
  const counted = main ? [...sidecars, ...main] : reached;
  const restarts = counted.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const ends = counted.flatMap(({ lastState }) => lastState.terminated?.finishedAt ?? []);
  return restarts !== 0 && ends.length > 0 ? `${restarts} (${since(ends.sort().at(-1), nowMs)} ago)` : `${restarts}`;
}

function gatesCell({ spec: { readinessGates }, status }: Pod): string {
  if (readinessGates === undefined) return "<none>";
  const verdicts = new Map(status.conditions?.toReversed().map((condition) => [condition.type, condition.status]));
  const open = readinessGates.filter(({ conditionType }) => verdicts.get(conditionType) === "True");
  return `${open.length}/${readinessGates.length}`;
}
