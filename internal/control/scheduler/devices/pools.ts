import type { Node } from "../../../api/generated/core-v1.ts";
import type { Device, ResourceSlice } from "../../../api/generated/resource-v1.ts";
import { compareBytes, toBigInt } from "../../../api/json.ts";
import { matchesNodeSelector } from "../../../api/node-selector.ts";

/** A device as its slice offers it. */
export interface Offer {
  id: string;
  device: Device;
  slice: ResourceSlice["spec"];
}

export interface NodeDevices {
  offers: Offer[];
  /** Whether a driver has yet to publish some slices of a pool, so that "all devices" has no meaning yet. */
  isIncomplete: boolean;
  /** A pool that names a device twice offers none. */
  invalidPool?: string;
}

export interface Slices {
  /** Those of one node; with the empty name, those that are not tied to one. */
  ofNode(nodeName: string): ResourceSlice[];
  ofPool(poolId: string): ResourceSlice[];
}

export function deviceId({ driver, pool, device }: { driver: string; pool: string; device: string }): string {
  return `${driver}/${pool}/${device}`;
}

export function poolIdOf({ spec }: ResourceSlice): string {
  return `${spec.driver}/${spec.pool.name}`;
}

/** The devices that a node can reach, of each pool's latest generation, in a stable order. */
export function devicesFor(node: Node, slices: Slices): NodeDevices {
  const reaches = ({ spec }: ResourceSlice): boolean =>
    spec.nodeName === node.metadata.name ||
    spec.allNodes === true ||
    (spec.nodeSelector !== undefined && matchesNodeSelector(spec.nodeSelector, node));
  const reached = [...slices.ofNode(node.metadata.name), ...slices.ofNode("").filter(reaches)];
  const found: NodeDevices = { offers: [], isIncomplete: false };
  for (const poolId of [...new Set(reached.map(poolIdOf))].sort(compareBytes)) {
    const pool = latestOf(slices.ofPool(poolId));
    const local = pool.filter(reaches).sort((a, b) => compareBytes(a.metadata.name, b.metadata.name));
    const names = pool.flatMap(({ spec }) => spec.devices ?? []).map(({ name }) => name);
    if (local.some(({ spec }) => Number(spec.pool.resourceSliceCount) !== pool.length)) found.isIncomplete = true;
    if (new Set(names).size < names.length) found.invalidPool = poolId;
    else found.offers.push(...local.flatMap(offersOf));
  }
  return found;
}

function latestOf(pool: readonly ResourceSlice[]): ResourceSlice[] {
  const generationOf = ({ spec }: ResourceSlice): bigint => toBigInt(spec.pool.generation);
  const [latest] = pool.map(generationOf).sort((a, b) => Number(b - a));
  return pool.filter((slice) => generationOf(slice) === latest);
}

// Partitions of one device overlap, and their counters are not tracked here.
function offersOf({ spec: slice }: ResourceSlice): Offer[] {
  return (slice.devices ?? [])
    .filter(({ consumesCounters }) => !consumesCounters?.length)
    .map((device) => ({
      id: deviceId({ driver: slice.driver, pool: slice.pool.name, device: device.name }),
      device,
      slice,
    }));
}
