import type { Container, Pod, PodSpec, PodStatus, PodTemplateSpec } from "../generated/core-v1.ts";
import { allContainers } from "../pod.ts";
import { containerAmounts } from "../pod-resources.ts";
import { formatQuantity } from "../quantity.ts";
import { isHugePages, isPodLevelResource, type ResourceList, roundResourceLists } from "../resource-lists.ts";
import { defaultPullPolicy } from "./pull-policy.ts";
import { setVolumeDefaults } from "./volumes.ts";

/** A pod gets more defaults than a template does, so that a new default restarts no workload's pods. */
export function setPodDefaults(pod: Pod): void {
  const { spec } = pod;
  for (const { resources, ports = [] } of [...(spec.initContainers ?? []), ...spec.containers]) {
    if (resources.limits) resources.requests = { ...resources.limits, ...resources.requests };
    if (!spec.hostNetwork) continue;
    for (const port of ports) if (port.containerPort) port.hostPort ||= port.containerPort;
  }
  setPodLevelResources(spec);
  spec.enableServiceLinks ??= true;
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
  setTemplateDefaults(pod);
  setStatusDefaults(pod.status);
}

// Init containers were annotations before they were fields, and very old kubelets still obey these.
const INIT_CONTAINER_ANNOTATIONS = ["alpha", "beta"].flatMap((stage) => [
  `pod.${stage}.kubernetes.io/init-containers`,
  `pod.${stage}.kubernetes.io/init-container-statuses`,
]);

export function setTemplateDefaults({ metadata, spec }: PodTemplateSpec): void {
  for (const key of INIT_CONTAINER_ANNOTATIONS) delete metadata.annotations?.[key];
  if (Object.keys(metadata.annotations ?? {}).length === 0) delete metadata.annotations;
  spec.dnsPolicy ||= "ClusterFirst";
  spec.restartPolicy ||= "Always";
  spec.securityContext ??= {};
  spec.terminationGracePeriodSeconds ??= 30;
  spec.schedulerName ||= "default-scheduler";
  const account = spec.serviceAccountName || spec.serviceAccount;
  if (account) {
    spec.serviceAccountName = account;
    spec.serviceAccount = account;
  }
  for (const volume of spec.volumes ?? []) setVolumeDefaults(volume);
  for (const container of allContainers(spec)) setContainerDefaults(container);
  roundResourceLists(spec.overhead, spec.resources?.limits, spec.resources?.requests);
}

function setContainerDefaults(container: Container): void {
  const { ports = [], env = [], resources, lifecycle } = container;
  container.imagePullPolicy ||= defaultPullPolicy(container.image);
  container.terminationMessagePath ||= "/dev/termination-log";
  container.terminationMessagePolicy ||= "File";
  for (const port of ports) port.protocol ||= "TCP";
  for (const { valueFrom } of env) {
    if (valueFrom?.fieldRef) valueFrom.fieldRef.apiVersion ||= "v1";
    if (valueFrom?.fileKeyRef) valueFrom.fileKeyRef.optional ??= false;
  }
  roundResourceLists(resources.limits, resources.requests);
  const probes = [container.livenessProbe, container.readinessProbe, container.startupProbe];
  for (const probe of probes.filter((it) => it !== undefined)) {
    probe.timeoutSeconds ||= 1;
    probe.periodSeconds ||= 10;
    probe.successThreshold ||= 1;
    probe.failureThreshold ||= 3;
    if (probe.grpc) probe.grpc.service ??= "";
  }
  for (const handler of [...probes, lifecycle?.postStart, lifecycle?.preStop]) {
    if (!handler?.httpGet) continue;
    handler.httpGet.path ||= "/";
    handler.httpGet.scheme ||= "HTTP";
  }
}

/** Once a pod has resources of its own, what it leaves out comes from its containers, or else from its limits. */
function setPodLevelResources(spec: PodSpec): void {
  const { resources } = spec;
  if (!resources?.limits && !resources?.requests) return;
  const fromContainers = (side: "limits" | "requests", wanted: (name: string) => boolean): ResourceList =>
    Object.fromEntries(
      [...containerAmounts(spec, side)]
        .filter(([name]) => wanted(name))
        .map(([name, it]) => [name, formatQuantity(it)]),
    );
  const isUnrequestedHugePages = (name: string) => isHugePages(name) && resources.requests?.[name] === undefined;
  const limits = { ...fromContainers("limits", isUnrequestedHugePages), ...resources.limits };
  if (Object.keys(limits).length === 0) return;
  resources.limits = limits;
  const requests = {
    ...Object.fromEntries(Object.entries(limits).filter(([name]) => isPodLevelResource(name))),
    ...fromContainers("requests", (name) => name === "cpu" || name === "memory"),
    ...resources.requests,
  };
  if (Object.keys(requests).length > 0) resources.requests = requests;
}

function setStatusDefaults(status: PodStatus): void {
  // Where the two disagree, the writer knew only the older field.
  if (status.podIP && status.podIP !== status.podIPs?.[0]?.ip) status.podIPs = [{ ip: status.podIP }];
  if (status.podIPs?.[0]?.ip) status.podIP = status.podIPs[0].ip;
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status;
  for (const it of [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses]) {
    roundResourceLists(it.allocatedResources, it.resources?.limits, it.resources?.requests);
  }
}
