import { readKernelFile } from "../../files/kernel-files.ts";

export interface Traffic {
  bytes: number;
  packets: number;
  errors: number;
  dropped: number;
}

export interface InterfaceUsage {
  name: string;
  received: Traffic;
  sent: Traffic;
}

// What passes these is counted in a pod, or never leaves the host.
const UNCOUNTED = /^(?:lo$|veth|docker|nerdctl)/;

/** Of the network namespace that a process is in. */
export function readInterfaces(processId: string): InterfaceUsage[] {
  return parseInterfaces(readKernelFile("/proc", processId, "net/dev"));
}

export function parseInterfaces(table: string): InterfaceUsage[] {
  return Array.from(table.matchAll(/^ *([!-9;-~]+): *(\d[\d ]*)$/gm), ([, name = "", columns = ""]) => {
    const counts = columns.split(/ +/).map(Number);
    return { name, received: trafficOf(counts), sent: trafficOf(counts.slice(8)) };
  }).filter(({ name }) => !UNCOUNTED.test(name));
}

function trafficOf([bytes = 0, packets = 0, errors = 0, dropped = 0]: number[]): Traffic {
  return { bytes, packets, errors, dropped };
}
