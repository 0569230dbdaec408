import type { ContainerMetrics } from "../../../api/generated/metrics-v1beta1.ts";
import { keyText } from "../../../api/object.ts";
import { formatQuantity, formatUnits } from "../../../api/quantity.ts";
import { parseRfc3339 } from "../../../api/time.ts";
import type { Summary, Usage } from "../../../metrics/summary.ts";

/** The time that a use of CPU is averaged over. */
export interface Period {
  atMs: number;
  windowMs: number;
}

interface Measured extends Period {
  usage: Record<string, string>;
}

/** What the metrics API keeps of one kubelet's answer. */
export interface Reading {
  node: Measured | undefined;
  /** By `namespace/name`. */
  pods: Map<string, Period & { containers: ContainerMetrics[] }>;
}

// Upstream's kubelet does not state its window. It samples at least this often.
const USUAL_WINDOW_MS = 15_000;
const MAX_WINDOW_MS = 3_600_000;

/** A node may send anything: what is not sound is left out, or throws here, and so spoils no other node's figures. */
export function readingOf({ node, pods }: Summary): Reading {
  const reading: Reading = { node: measure(node), pods: new Map() };
  for (const { podRef, containers: listed } of pods ?? []) {
    const measured = (listed ?? []).flatMap((container) => {
      const found = measure(container);
      return found === undefined ? [] : { name: String(container.name), ...found };
    });
    // Part of a pod's use would pass for all of it.
    if (measured.length === 0 || measured.length !== listed?.length) continue;
    reading.pods.set(keyText(podRef), {
      atMs: Math.min(...measured.map(({ atMs }) => atMs)),
      windowMs: Math.max(...measured.map(({ windowMs }) => windowMs)),
      containers: measured.map(({ name, usage }) => ({ name, usage })),
    });
  }
  return reading;
}

function measure({ cpu, memory }: Usage): Measured | undefined {
  const { usageNanoCores: nanos, windowMs = USUAL_WINDOW_MS, time = "" } = cpu ?? {};
  const bytes = memory?.workingSetBytes;
  const at = parseRfc3339(time);
  if (!isCount(nanos) || !isCount(bytes) || !isCount(windowMs) || windowMs > MAX_WINDOW_MS) return undefined;
  if (at === undefined || at.epochSeconds < 0 || at.epochSeconds > 2 ** 36) return undefined;
  const usage = {
    cpu: formatQuantity({ nanos: BigInt(nanos), format: "decimal" }),
    memory: formatUnits(bytes, "binary"),
  };
  return { atMs: at.epochSeconds * 1000, windowMs, usage };
}

function isCount(value: number | undefined): value is number {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}
