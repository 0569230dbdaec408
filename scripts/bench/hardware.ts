import { availableParallelism, cpus, loadavg, machine, release, totalmem } from "node:os";

/** The load tells a reader whether the machine had other work to do. */
export function describeHardware(): string {
  return [
    `${availableParallelism()} cores of ${cpus()[0]?.model.trim() ?? "an unknown processor"} (${machine()})`,
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `Linux ${release()}`,
    `5-minute load ${loadavg()[1]?.toFixed(1)}`,
  ].join(", ");
}
