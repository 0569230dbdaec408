import { existsSync } from "node:fs";
import { readKernelFile } from "../../files/kernel-files.ts";

/** What tells why a controller is missing, and where this host's kernel gets its command line. */
export interface BootFacts {
  commandLine: string;
  /** The text of /proc/cgroups. */
  controllerTable: string;
  /** Those of `BOOT_FILES` that exist. */
  bootFiles: string[];
}

/** The first that exists is the one in use: a Raspberry Pi keeps only a note in /boot once /boot/firmware is there. */
const BOOT_FILES = new Map([
  ["/boot/firmware/current/cmdline.txt", "the one line of FILE"],
  ["/boot/firmware/cmdline.txt", "the one line of FILE"],
  ["/boot/cmdline.txt", "the one line of FILE"],
  ["/boot/armbianEnv.txt", "extraargs= in FILE"],
  ["/boot/extlinux/extlinux.conf", "the APPEND line of FILE"],
  ["/etc/default/grub", 'GRUB_CMDLINE_LINUX in FILE, run "update-grub" or "grub2-mkconfig",'],
]);

export function readBootFacts(): BootFacts {
  return {
    commandLine: readKernelFile("/proc/cmdline"),
    controllerTable: readKernelFile("/proc/cgroups"),
    bootFiles: [...BOOT_FILES.keys()].filter((path) => existsSync(path)),
  };
}

/** What was seen of controllers that are missing, and what would bring them back. */
export function adviseOnControllers(missing: readonly string[], boot: BootFacts): { problem: string; fix: string } {
  const lacks = `this host lacks the ${missing.join(" and ")} cgroup controller${missing.length > 1 ? "s" : ""}`;
  const [file = ""] = boot.bootFiles;
  const place = BOOT_FILES.get(file)?.replace("FILE", file) ?? "the kernel's command line";
  const enabling = missing.map((name) => `cgroup_enable=${name}`).join(" ");
  const disabling = boot.commandLine
    .split(/\s+/)
    .find((word) => word.startsWith("cgroup_disable=") && word.split(/[=,]/).some((name) => missing.includes(name)));
  if (disabling !== undefined) {
    // A Raspberry Pi's firmware adds the word itself, and only its kernel knows the one that undoes it.
    const change = file.endsWith("cmdline.txt") ? `add "${enabling}" to the end of` : `take "${disabling}" out of`;
    return { problem: `${lacks}: the kernel was started with ${disabling}`, fix: `${change} ${place} and reboot` };
  }
  const states = missing.map((name) => new RegExp(`^${name}\\s.*\\s(\\d)$`, "m").exec(boot.controllerTable)?.[1]);
  if (states.includes("0")) {
    return { problem: `${lacks}: the kernel has it turned off`, fix: `add "${enabling}" to ${place} and reboot` };
  }
  return {
    problem: `${lacks}: /sys/fs/cgroup does not offer it, and the kernel's command line does not turn it off`,
    fix: states.includes(undefined)
      ? "boot a kernel that has it; in a container, have the host delegate it"
      : "mount it under /sys/fs/cgroup; in a container, have the host delegate it",
  };
}
