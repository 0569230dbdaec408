import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import { run } from "../../process/run.ts";
import { usualCgroupDriver } from "../host/cgroup-layout.ts";
import { listNames } from "../host/directories.ts";
import { removeMountPoint, unmountAndRemove } from "../host/mounts.ts";
import { PLUGINS_DIRECTORY, PODS_DIRECTORY } from "../host/paths.ts";
import { isKubeletRunning } from "../host/start-up.ts";
import { CRITICAL_PODS_MS, ORDINARY_PODS_MS, SHUTDOWN_SOCKET } from "../kubelet/shutdown.ts";
import { CNI_CONFIG_DIRECTORY, containerdRoot } from "../runtime/paths.ts";
import { stopSurvivors } from "../runtime/takeover.ts";
import { removePodCgroups } from "./cgroups.ts";
import { removeNetwork, removePodNetwork } from "./network.ts";
import { endContainers, endProa } from "./processes.ts";

export interface TeardownDeps {
  dataDirectory: string;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  print(line: string): void;
}

export const UNIT_FILE = "/etc/systemd/system/proa.service";
export const CNI_FILE = `${CNI_CONFIG_DIRECTORY}/10-proa.conflist`;
const RUN_DIRECTORY = "/run/proa";
const NAMESPACES = "/run/netns";
const PODS_TIMEOUT_MS = ORDINARY_PODS_MS + CRITICAL_PODS_MS + 10_000;

export function isSystemdRunning(): boolean {
  return usualCgroupDriver() === "systemd";
}

export function requireRoot(command: string): void {
  if (process.geteuid?.() !== 0) throw new OperatorError(`proa ${command} needs root`, { fix: "run it with sudo" });
}

/** For the unit's ExecStop, which also runs at a restart. */
export async function stopPodsIfHostStops(signal: AbortSignal): Promise<void> {
  const { stdout } = await run("systemctl", ["is-system-running"], { signal, allowFailure: true });
  if (stdout.trim() === "stopping") await askPodsToStop(signal);
}

/**
 * Leaves the host as a reboot would, without proa: no process, mount, link or rule, and all the data. Resolves with
 * whether upstream's paths, such as /var/lib/kubelet, are proa's.
 */
export async function stopHost(deps: TeardownDeps): Promise<boolean> {
  const { dataDirectory, clock, log, signal, print } = deps;
  const wasNode = [RUN_DIRECTORY, CNI_FILE, containerdRoot(dataDirectory)].some(existsSync);
  print("Stopping pods");
  await askPodsToStop(signal);
  print("Stopping proa");
  if (isSystemdRunning() && existsSync(UNIT_FILE)) await run("systemctl", ["stop", "proa"], { signal });
  await endProa(deps);
  await stopSurvivors(clock, log, signal);
  await endContainers(deps);
  for (const name of ["pid", "ready"]) await rm(`/run/proa-server.${name}`, { force: true });

  // Another distribution's kubelet uses the same paths, cgroups and bridge.
  const ownsSharedPaths = wasNode && !(await isKubeletRunning());
  const steps = [() => removeNetwork(signal), () => unmountAndRemove(RUN_DIRECTORY)];
  if (ownsSharedPaths) {
    steps.unshift(
      () => removePodCgroups(deps),
      () => unmountBelow(PODS_DIRECTORY),
      () => unmountBelow(PLUGINS_DIRECTORY),
      removeNetworkNamespaces,
      () => removePodNetwork(signal),
    );
  }
  print("Removing mounts, links and rules");
  const failures: string[] = [];
  for (const step of steps) await step().catch((error: unknown) => failures.push(messageOf(error)));
  if (failures.length === 0) return ownsSharedPaths;
  throw new OperatorError(`proa has stopped, but some of it is left: ${failures.join("; ")}`, {
    fix: "end what uses it, and run this again; no data was deleted",
  });
}

// With no kubelet there the connection fails, and the containers are signalled directly.
function askPodsToStop(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const socket = connect({ path: SHUTDOWN_SOCKET, signal, timeout: PODS_TIMEOUT_MS });
    socket.on("timeout", () => socket.destroy()).on("error", () => {});
    socket.on("close", () => resolve()).resume();
  });
}

async function unmountBelow(directory: string): Promise<void> {
  await removeMountPoint(directory).catch((error: unknown) => {
    if (!hasCode(error, "ENOTEMPTY")) throw error;
  });
}

async function removeNetworkNamespaces(): Promise<void> {
  const names = (await listNames(NAMESPACES)).filter((name) => name.startsWith("cni-"));
  for (const name of names) await unmountAndRemove(join(NAMESPACES, name));
}
