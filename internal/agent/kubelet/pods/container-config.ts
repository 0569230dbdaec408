import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import type { Pod } from "../../../api/generated/core-v1.ts";
import type { ContainerConfig, Image } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import type { Grant } from "../../devices/assignments.ts";
import type { UserMappings } from "../../host/user-namespaces.ts";
import type { PodVolumes } from "../../volumes/pod-volumes.ts";
import { expandReferences, resolveEnvironment } from "../spec/environment.ts";
import { containerAnnotations, containerLabels } from "../spec/labels.ts";
import { blockDevicesOf, prepareMounts } from "../spec/mounts.ts";
import { containerResources } from "../spec/resources.ts";
import { containerSecurity } from "../spec/security.ts";
import { logFileName, logPath } from "./container-files.ts";
import type { PodContext } from "./context.ts";
import type { Start } from "./plan.ts";
import { type PodState, runsOf } from "./state.ts";

/** What the runtime is told of one run of a container. The files that it mounts are put in place. */
export async function containerConfigOf(
  context: PodContext,
  state: PodState,
  start: Start & { image: Image; grant: Grant; volumes: PodVolumes },
  signal: AbortSignal,
): Promise<Init<ContainerConfig>> {
  const { objects, host, config, node, claims } = context;
  const { pod } = state;
  const { attempt, image, grant, sandbox, volumes } = start;
  const { container } = start.member;
  const { name } = container;
  const users = await usersOf(context, pod);
  const securityContext = containerSecurity(pod, container, image, {
    users,
    targetId: targetIdOf(state, container.targetContainerName),
    seccompDefault: config.kubelet.seccompDefault,
    maskedPaths: host.machine.throttleCounters,
  });
  const sources = { objects, services: await context.services(pod, signal), allocatable: host.allocatable };
  const environment = new Map([...Object.entries(grant.envs), ...(await resolveEnvironment(pod, container, sources))]);
  const mounts = await prepareMounts(pod, container, {
    volumes,
    attempt,
    environment,
    clusterDomain: config.clusterDomain,
    hasRecursiveReadOnly: node.featuresOf(sandbox.handler).recursiveReadOnlyMounts,
  });
  const ofDevices = grant.mounts.map(({ readOnly, ...paths }) => ({ ...paths, readonly: readOnly }));
  await mkdir(dirname(logPath(pod, { name, attempt })), { recursive: true });
  return {
    metadata: { name, attempt },
    // By ID, so that the image that runs is the one whose user was checked.
    image: { image: image.id, userSpecifiedImage: container.image },
    command: container.command?.map((word) => expandReferences(word, environment)),
    args: container.args?.map((word) => expandReferences(word, environment)),
    workingDir: container.workingDir,
    envs: [...environment].map(([key, value]) => ({ key, value })),
    mounts: [...ofDevices, ...mounts].map((mount) => ({ ...mount, ...users })),
    devices: [...grant.devices, ...blockDevicesOf(pod, container, volumes)],
    cdiDevices: [...grant.cdiDevices, ...claims.cdiDevicesOf(pod, container)],
    labels: containerLabels(pod, container),
    annotations: { ...grant.annotations, ...containerAnnotations(pod, container, start) },
    logPath: logFileName({ name, attempt }),
    stdin: container.stdin,
    stdinOnce: container.stdinOnce,
    tty: container.tty,
    linux: { resources: containerResources(pod, container, context), securityContext },
  };
}

export async function usersOf({ userNamespaces }: PodContext, pod: Pod): Promise<UserMappings | undefined> {
  return pod.spec.hostUsers === false ? await userNamespaces.mappingsOf(pod.metadata.uid) : undefined;
}

function targetIdOf(state: PodState, name: string | undefined): string | undefined {
  if (!name) return undefined;
  const target = runsOf(state, name).find((run) => run.state === "running");
  if (target === undefined) throw new Error(`the target container "${name}" is not running`);
  return target.id;
}
