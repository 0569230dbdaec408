import { readlink, rm } from "node:fs/promises";
import { join } from "node:path";
import { allEnded } from "../../../lifecycle/run.ts";
import { listPodCgroupUids, removePodCgroup } from "../../host/cgroups.ts";
import { listNames } from "../../host/directories.ts";
import { unmountAndRemove } from "../../host/mounts.ts";
import {
  CONTAINER_LOGS_DIRECTORY,
  isPodUid,
  POD_LOGS_DIRECTORY,
  PODS_DIRECTORY,
  podDirectory,
  uidOfLogDirectory,
} from "../../host/paths.ts";
import { POD_UID_LABEL } from "../../runtime/notices.ts";
import type { KubeletDeps } from "../deps.ts";
import { GRACE_ANNOTATION } from "../spec/labels.ts";
import type { WorkerDeps } from "./context.ts";
import { listPodObjects } from "./observer.ts";
import { signalAndKill } from "./stop.ts";

type Deps = Pick<KubeletDeps, "runtime" | "host">;

/** Every pod that has left a trace in the runtime or on the host. */
export async function listPodsOnHost({ runtime: { cri }, host }: Deps, signal: AbortSignal): Promise<Set<string>> {
  const [{ items }, { containers }, directories, logDirectories, cgroups] = await Promise.all([
    cri.listPodSandbox({}, { signal }),
    cri.listContainers({}, { signal }),
    listNames(PODS_DIRECTORY),
    listNames(POD_LOGS_DIRECTORY),
    listPodCgroupUids(host.cgroups),
  ]);
  const labelled = [...items, ...containers].map(({ labels }) => labels[POD_UID_LABEL] ?? "");
  return new Set([...labelled, ...directories, ...logDirectories.map(uidOfLogDirectory), ...cgroups].filter(isPodUid));
}

/** Stops what still runs of a pod, and removes every trace of it. It needs no spec, so it serves for orphans too. */
export async function removePod(
  deps: Deps & Pick<WorkerDeps, "storage" | "claims">,
  uid: string,
  signal: AbortSignal,
): Promise<void> {
  const {
    runtime: { cri },
    host,
    storage,
    claims,
  } = deps;
  const { sandboxes, containers } = await listPodObjects(cri, uid, signal);
  await Promise.all(
    containers.map(async ({ id, state, annotations }) => {
      if (state === "CONTAINER_RUNNING")
        await signalAndKill(cri, id, Number(annotations[GRACE_ANNOTATION]) || 0, signal);
      await cri.removeContainer({ containerId: id }, { signal });
    }),
  );
  for (const { id: podSandboxId } of sandboxes) {
    await cri.stopPodSandbox({ podSandboxId }, { signal });
    await cri.removePodSandbox({ podSandboxId }, { signal });
  }
  const removeDirectory = async (): Promise<void> => {
    await allEnded([storage.tearDown(uid), claims.unprepare(uid)]);
    await unmountAndRemove(podDirectory(uid));
  };
  await allEnded([removeDirectory(), removeLogs(uid), removePodCgroup(host.cgroups, uid)]);
}

async function removeLogs(uid: string): Promise<void> {
  for (const name of await listNames(POD_LOGS_DIRECTORY)) {
    if (uidOfLogDirectory(name) !== uid) continue;
    const directory = join(POD_LOGS_DIRECTORY, name);
    const [, podName = ""] = name.split("_");
    for (const link of await listNames(CONTAINER_LOGS_DIRECTORY)) {
      const path = join(CONTAINER_LOGS_DIRECTORY, link);
      const target = link.startsWith(podName) ? await readlink(path).catch(() => "") : "";
      if (target.startsWith(`${directory}/`)) await rm(path, { force: true });
    }
    await unmountAndRemove(directory);
  }
}
