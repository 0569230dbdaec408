import type { ContainerPort, PodSpec, Volume } from "../../../api/generated/core-v1.ts";
import { filesOf } from "./checks/projections.ts";
import { flatMapContainers } from "./parts.ts";

// Comparing every pair is quadratic, and these are only hints.
const MAX_COMPARED = 128;
const MAX_WARNINGS = 256;

/** Warnings of files and ports that get in each other's way. */
export function overlapWarnings(path: string, spec: PodSpec): string[] {
  const ports = flatMapContainers(path, spec, (at, container) =>
    (container.ports ?? []).map((port, index): PlacedPort => ({ ...port, path: `${at}.ports[${index}]` })),
  );
  const files = (spec.volumes ?? []).values().flatMap(fileOverlaps);
  return [...files.take(MAX_WARNINGS), ...portOverlaps(ports).take(MAX_WARNINGS)];
}

function* pairsOf<T>(items: T[]): Generator<[later: T, earlier: T]> {
  for (const [index, later] of items.slice(0, MAX_COMPARED).entries()) {
    for (const earlier of items.slice(0, index)) yield [later, earlier];
  }
}

function* fileOverlaps(volume: Volume): Generator<string> {
  const files = [volume, ...(volume.projected?.sources ?? [])].flatMap((source) => {
    const token = "serviceAccountToken" in source && source.serviceAccountToken;
    const from = ["secret", "configMap", "downwardAPI"].find((kind) => kind in source) ?? "serviceAccountToken";
    return (token ? [token.path] : filesOf(source)).map((file) => {
      const asFolder = file.replace(/(?<!\/)\/*$/, "/");
      return { asFolder, text: `${JSON.stringify(asFolder.slice(0, -1))} (${from})` };
    });
  });
  for (const [later, earlier] of pairsOf(files)) {
    if (!later.asFolder.startsWith(earlier.asFolder) && !earlier.asFolder.startsWith(later.asFolder)) continue;
    yield `in the volume ${JSON.stringify(volume.name)}, the paths ${later.text} and ${earlier.text} overlap`;
  }
}

interface PlacedPort extends ContainerPort {
  path: string;
}

function* portOverlaps(ports: PlacedPort[]): Generator<string> {
  for (const { path, hostIP, hostPort } of ports) {
    if (hostIP && !hostPort) yield `${path}: hostIP has no effect without hostPort`;
  }
  for (const group of Map.groupBy(ports, (port) => `${port.containerPort}/${port.protocol}`).values()) {
    for (const [later, earlier] of pairsOf(group)) {
      if (overlap(later, earlier)) yield `${later.path}: overlaps with the port ${earlier.path}`;
    }
  }
  for (const [name, [first, ...others]] of Map.groupBy(ports, (port) => port.name)) {
    if (name === undefined) continue;
    for (const { path } of others) yield `${path}: Services and probes that name "${name}" will use ${first?.path}`;
  }
}

function overlap(a: ContainerPort, b: ContainerPort): boolean {
  if (!a.hostPort || !b.hostPort) return true;
  return a.hostPort === b.hostPort && (a.hostIP === b.hostIP || !a.hostIP || !b.hostIP);
}
