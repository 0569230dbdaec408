import { globSync } from "node:fs";
import { join } from "node:path";

const [FAKE_TIME] = globSync("/usr/lib/*/faketime/libfaketimeMT.so.1");
const CLOCK_FILE = "/var/lib/clock-offset";
const SLOW_SYNC = "/var/lib/slow-sync.so";

/** For a proa whose wall clock `setClock` steps. Programs written in Go, such as containerd, keep the machine's. */
export const WITH_SETTABLE_CLOCK = {
  LD_PRELOAD: FAKE_TIME,
  FAKETIME_TIMESTAMP_FILE: CLOCK_FILE,
  FAKETIME_CACHE_DURATION: "1",
  FAKETIME_DONT_FAKE_MONOTONIC: "1",
  NO_FAKE_STAT: "1",
};

export function setClock(host, daysAhead) {
  const offset = `${daysAhead < 0 ? "" : "+"}${daysAhead}d`;
  return host.run("sh", ["-c", `echo "$1" >"$0.new" && mv "$0.new" "$0"`, CLOCK_FILE, offset]);
}

/** For a proa whose syncs `setDiskSlow` delays, on a host that `prepareSlowDisk` has been given. */
export const WITH_SLOW_DISK = { LD_PRELOAD: SLOW_SYNC };

export function prepareSlowDisk(host) {
  return host.run("gcc", ["-shared", "-fPIC", "-o", SLOW_SYNC, join(import.meta.dirname, "slow-sync.c")]);
}

export function setDiskSlow(host, isSlow) {
  return host.run(isSlow ? "touch" : "rm", ["/run/slow-disk"]);
}

/** Returns the new address. */
export async function changeAddress(host, lastByte) {
  const address = `192.0.2.${lastByte}`;
  const script = `ip -4 address flush dev eth0; ip address add ${address}/24 dev eth0; ip route add default via 192.0.2.1`;
  await host.run("sh", ["-ec", script]);
  return address;
}
