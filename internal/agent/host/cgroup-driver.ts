import { OperatorError } from "../../errors/operator-error.ts";
import type { Cri } from "../runtime/cri.ts";
import { type CgroupDriver, readCgroupLayout, usualCgroupDriver } from "./cgroup-layout.ts";
import { listPodCgroupUids } from "./cgroups.ts";

const DRIVERS = ["cgroupfs", "systemd"] as const;

/** Pods that already run decide, since their groups cannot move. */
export async function chooseCgroupDriver(wanted: CgroupDriver | undefined): Promise<CgroupDriver> {
  const layout = await readCgroupLayout();
  const counts = await Promise.all(
    DRIVERS.map(async (driver) => (await listPodCgroupUids({ ...layout, driver })).length),
  );
  const inUse = DRIVERS.find((_, index) => counts[index]);
  const driver = wanted ?? inUse ?? usualCgroupDriver();
  if (driver === "systemd" && usualCgroupDriver() !== "systemd") {
    throw new OperatorError("cannot use the systemd cgroup driver: systemd does not run on this host", {
      fix: "leave out --kubelet-arg cgroup-driver=systemd, and set a runtime of your own to cgroupfs",
    });
  }
  if (inUse === undefined || inUse === driver) return driver;
  throw new OperatorError(`cannot use the ${driver} cgroup driver: pods on this host run under ${inUse}`, {
    fix: "reboot the host, or go back to the earlier driver",
  });
}

/** What a runtime that proa did not start says of itself. containerd tells from 2.0 on. */
export async function cgroupDriverOf(cri: Cri, signal: AbortSignal): Promise<CgroupDriver | undefined> {
  const { linux } = await cri.runtimeConfig({}, { signal }).catch(() => ({ linux: undefined }));
  return linux && (linux.cgroupDriver === "SYSTEMD" ? "systemd" : "cgroupfs");
}
