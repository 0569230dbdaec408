import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Clock, sleep } from "../../clock/clock.ts";
import { readHostFacts } from "../../config/host-facts.ts";
import { defaultDataDirectory, type HostFacts } from "../../config/node-config.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { announceReadiness } from "../../lifecycle/readiness.ts";
import type { Logger } from "../../log/logger.ts";
import { isListening } from "../runtime/takeover.ts";
import { KUBELET_DIRECTORY } from "./paths.ts";

const LOOK_MS = 100;

/** Every kubelet opens this socket for device plugins, ours once it has its runtime and its credentials. */
export function isKubeletRunning(): Promise<boolean> {
  return isListening(`${KUBELET_DIRECTORY}/device-plugins/kubelet.sock`);
}

/**
 * The host's facts, with the name that it had when it first ran as a node. Pods and local volumes are bound to the
 * node's name, so a host that is renamed must not come back as another node.
 */
export async function readNodeFacts(values: Record<string, string[]>): Promise<HostFacts> {
  const facts = readHostFacts();
  const path = hostnameFile(values["data-dir"]?.at(-1) ?? defaultDataDirectory(facts));
  // A data directory that cannot be read is reported by those who need it.
  const first = await readTextIfPresent(path).catch(() => undefined);
  return { ...facts, hostname: first?.trim() || facts.hostname };
}

/** Announces readiness once the kubelet runs. Only then is the name kept, since a server may refuse it. */
export async function finishStartUp(
  { dataDirectory, clock, log }: { dataDirectory: string; clock: Clock; log: Logger },
  hostname: string,
  signal: AbortSignal,
): Promise<void> {
  while (!(await isKubeletRunning())) await sleep(clock, LOOK_MS, signal);
  await keepHostname(hostnameFile(dataDirectory), hostname).catch((error: unknown) =>
    log.warn("cannot save the host's name", { error }),
  );
  await announceReadiness(log);
}

async function keepHostname(path: string, hostname: string): Promise<void> {
  if ((await readTextIfPresent(path))?.trim()) return;
  await mkdir(dirname(path), { recursive: true });
  await writeFileDurably(path, `${hostname}\n`, { mode: 0o600 });
}

function hostnameFile(dataDirectory: string): string {
  return join(dataDirectory, "agent/hostname");
}
