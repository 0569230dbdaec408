import { mkdir, symlink } from "node:fs/promises";
import { dirname } from "node:path";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { RUNTIME_CLASSES } from "../../../api/generated/node-v1.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ContainerConfig, Image, PodSandboxConfig } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { applyCgroup } from "../../host/cgroups.ts";
import { containerLogLink, podDirectory, podLogDirectory } from "../../host/paths.ts";
import { ensureImage } from "../images/pull.ts";
import { runHook } from "../probes/hooks.ts";
import { expandReferences, resolveEnvironment } from "../spec/environment.ts";
import { containerAnnotations, containerLabels } from "../spec/labels.ts";
import { prepareMounts } from "../spec/mounts.ts";
import { readHostDns } from "../spec/naming.ts";
import { cgroupOf, containerResources, podCgroupLimits } from "../spec/resources.ts";
import { renderSandboxConfig } from "../spec/sandbox.ts";
import { containerSecurity } from "../spec/security.ts";
import { logFileName, logPath } from "./container-files.ts";
import type { PodContext } from "./context.ts";
import type { Start } from "./plan.ts";
import { type PodState, runsOf } from "./state.ts";
import { graceSecondsOf, stopContainer, targetOf } from "./stop.ts";
import { causeOf, Setback } from "./tasks.ts";

export async function createSandbox(
  context: PodContext,
  pod: Pod,
  attempt: number,
  signal: AbortSignal,
): Promise<void> {
  const { runtime, host, client } = context;
  const { runtimeClassName } = pod.spec;
  try {
    // One after the other where it writes to the host: nothing may still be under way after a failure.
    const config = await sandboxConfigOf(context, pod, attempt);
    const runtimeClass = runtimeClassName
      ? await client.get(RUNTIME_CLASSES, { name: runtimeClassName }, { signal })
      : undefined;
    await applyCgroup(host.cgroups, cgroupOf(pod), podCgroupLimits(pod));
    await mkdir(podDirectory(pod.metadata.uid), { recursive: true, mode: 0o750 });
    await mkdir(podLogDirectory(pod.metadata), { recursive: true });
    // The pod's end does not cancel this: a sandbox that the runtime went on to finish would be missed.
    await runtime.cri.runPodSandbox({ config, runtimeHandler: runtimeClass?.handler }, { signal: context.signal });
  } catch (error) {
    throw new Setback("FailedCreatePodSandBox", `Failed to create pod sandbox: ${messageOf(error)}`);
  }
}

/** Resolves once the container's postStart hook has ended. `state.pod` must have its addresses in its status. */
export async function startContainer(
  context: PodContext,
  state: PodState,
  start: Start,
  signal: AbortSignal,
): Promise<void> {
  const { runtime, report, log } = context;
  const { pod } = state;
  const { member, sandbox, attempt } = start;
  const { name, lifecycle } = member.container;
  const image = await ensureImage(context, pod, member, signal);
  context.onImageUsed(image.id);
  const [config, sandboxConfig] = await failingAs(
    "CreateContainerConfigError",
    Promise.all([
      containerConfigOf(context, state, start, image, signal),
      sandboxConfigOf(context, pod, sandbox.attempt),
    ]),
  );
  signal.throwIfAborted();

  // From here on no call takes a signal: the runtime counts a start that is cancelled as a run that failed.
  for (const unstarted of state.runs.filter((run) => run.name === name && run.state === "created")) {
    await runtime.cri.removeContainer({ containerId: unstarted.id });
  }
  const request = { podSandboxId: sandbox.id, config, sandboxConfig };
  const { containerId } = await failingAs("CreateContainerError", runtime.cri.createContainer(request));
  report("Normal", "Created", `Created container: ${name}`, member);
  await Promise.all([
    failingAs("RunContainerError", runtime.cri.startContainer({ containerId })),
    symlink(logPath(pod, { name, attempt }), containerLogLink(pod.metadata, name, containerId)).catch(
      (error: unknown) => {
        log.warn("cannot link a container's log", { container: containerId, error });
      },
    ),
  ]);
  report("Normal", "Started", `Started container ${name}`, member);

  if (lifecycle?.postStart === undefined) return;
  const target = targetOf(context, pod, member, containerId);
  await runHook(target, lifecycle.postStart, signal).catch(async (error: unknown) => {
    signal.throwIfAborted();
    report("Warning", "FailedPostStartHook", `PostStartHook failed: ${messageOf(error)}`, member);
    const byMs = context.clock.monotonicMs() + graceSecondsOf(pod) * 1000;
    await stopContainer(context, { target, member, message: "FailedPostStartHook", byMs, isRepeat: false }, signal);
  });
}

async function sandboxConfigOf({ config }: PodContext, pod: Pod, attempt: number): Promise<Init<PodSandboxConfig>> {
  return renderSandboxConfig(pod, attempt, await readHostDns(pod, config.resolvConf), config);
}

async function containerConfigOf(
  context: PodContext,
  state: PodState,
  start: Start,
  image: Image,
  signal: AbortSignal,
): Promise<Init<ContainerConfig>> {
  const { objects, host, config } = context;
  const { pod } = state;
  const {
    attempt,
    member: { container },
  } = start;
  const { name, targetContainerName } = container;
  const target = targetContainerName
    ? runsOf(state, targetContainerName).find((run) => run.state === "running")
    : undefined;
  if (targetContainerName && target === undefined)
    throw new Error(`the target container "${targetContainerName}" is not running`);
  const securityContext = containerSecurity(pod, container, image, target?.id);
  const services = await context.services(signal);
  const environment = await resolveEnvironment(pod, container, { objects, services, allocatable: host.allocatable });
  const mounts = await prepareMounts(pod, container, { attempt, environment, clusterDomain: config.clusterDomain });
  await mkdir(dirname(logPath(pod, { name, attempt })), { recursive: true });
  const resources = containerResources(pod, container, {
    memoryBytes: host.machine.memoryBytes,
    cgroupVersion: host.cgroups.version,
  });
  return {
    metadata: { name, attempt },
    // By ID, so that the image that runs is the one whose user was checked.
    image: { image: image.id, userSpecifiedImage: container.image },
    command: container.command?.map((word) => expandReferences(word, environment)),
    args: container.args?.map((word) => expandReferences(word, environment)),
    workingDir: container.workingDir,
    envs: [...environment].map(([key, value]) => ({ key, value })),
    mounts,
    labels: containerLabels(pod, container),
    annotations: containerAnnotations(pod, container, start),
    logPath: logFileName({ name, attempt }),
    stdin: container.stdin,
    stdinOnce: container.stdinOnce,
    tty: container.tty,
    linux: { resources, securityContext },
  };
}

function failingAs<T>(reason: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw new Setback(reason, causeOf(error));
  });
}
