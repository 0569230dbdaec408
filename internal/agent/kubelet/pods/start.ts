import { mkdir, symlink } from "node:fs/promises";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { RUNTIME_CLASSES } from "../../../api/generated/node-v1.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { PodSandboxConfig } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { applyCgroup } from "../../host/cgroups.ts";
import { containerLogLink, podDirectory, podLogDirectory } from "../../host/paths.ts";
import type { PodVolumes } from "../../volumes/pod-volumes.ts";
import { ensureImage } from "../images/pull.ts";
import { runHook } from "../probes/hooks.ts";
import { readHostDns } from "../spec/naming.ts";
import { cgroupOf, podCgroupLimits } from "../spec/resources.ts";
import { renderSandboxConfig } from "../spec/sandbox.ts";
import { namesSeLinuxLabel } from "../spec/security.ts";
import { containerConfigOf, usersOf } from "./container-config.ts";
import { logPath } from "./container-files.ts";
import type { PodContext } from "./context.ts";
import type { Start } from "./plan.ts";
import type { PodState } from "./state.ts";
import { graceSecondsOf, stopContainer, targetOf } from "./stop.ts";
import { causeOf, Setback } from "./tasks.ts";

export async function createSandbox(
  context: PodContext,
  { pod, sandboxes }: PodState,
  attempt: number,
  signal: AbortSignal,
): Promise<void> {
  const { runtime, host, client, node, claims, report } = context;
  const { runtimeClassName } = pod.spec;
  await claims.prepare(pod, signal).catch((error: unknown) => {
    throw new Setback("FailedPrepareDynamicResources", `Failed to prepare dynamic resources: ${causeOf(error)}`);
  });
  try {
    // A sandbox is made again without the API server.
    const handler = runtimeClassName
      ? sandboxes[0]?.handler || (await client.get(RUNTIME_CLASSES, { name: runtimeClassName }, { signal })).handler
      : "";
    // An older runtime would ignore the request, and run the pod as the host's users.
    if (pod.spec.hostUsers === false && !node.featuresOf(handler).userNamespaces) {
      throw new Error(
        "the runtime does not support user namespaces: hostUsers: false needs containerd 2.0 and runc 1.2",
      );
    }
    if (namesSeLinuxLabel(pod) && !host.machine.hasSeLinux) {
      report("Warning", "SELinuxDisabled", "seLinuxOptions have no effect, since this host does not run SELinux");
    }
    // One after the other where it writes to the host: nothing may still be under way after a failure.
    const config = await sandboxConfigOf(context, pod, attempt);
    await applyCgroup(host.cgroups, cgroupOf(pod), podCgroupLimits(pod, context));
    await mkdir(podDirectory(pod.metadata.uid), { recursive: true, mode: 0o750 });
    await mkdir(podLogDirectory(pod.metadata), { recursive: true });
    // The pod's end does not cancel this: a sandbox that the runtime went on to finish would be missed.
    await runtime.cri.runPodSandbox({ config, runtimeHandler: handler }, { signal: context.signal });
  } catch (error) {
    throw new Setback("FailedCreatePodSandBox", `Failed to create pod sandbox: ${messageOf(error)}`);
  }
}

/** Resolves once the container's postStart hook has ended. `state.pod` must have its addresses in its status. */
export async function startContainer(
  context: PodContext,
  state: PodState,
  start: Start & { volumes: PodVolumes },
  signal: AbortSignal,
): Promise<void> {
  const { runtime, report, log } = context;
  const { pod } = state;
  const { member, sandbox, attempt } = start;
  const { name, lifecycle } = member.container;
  const image = await ensureImage(context, pod, member, signal);
  context.onImageUsed(image.id);
  const grant = await failingAs("WaitingForDevice", context.devices.grant(pod, member.container, sandbox.id, signal));
  await failingAs("NetworkPolicyPending", context.network.admit(pod, sandbox.ips, signal));
  const [config, sandboxConfig] = await failingAs(
    "CreateContainerConfigError",
    Promise.all([
      containerConfigOf(context, state, { ...start, image, grant }, signal),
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

async function sandboxConfigOf(context: PodContext, pod: Pod, attempt: number): Promise<Init<PodSandboxConfig>> {
  const hostDns = await readHostDns(pod, context.config);
  return renderSandboxConfig(pod, { attempt, hostDns, users: await usersOf(context, pod) }, context);
}

function failingAs<T>(reason: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw new Setback(reason, causeOf(error));
  });
}
