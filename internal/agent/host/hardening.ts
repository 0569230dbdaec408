import { OperatorError } from "../../errors/operator-error.ts";
import { readKernelFile } from "../../files/kernel-files.ts";
import type { AgentConfig } from "../config.ts";

/** What upstream's kubelet sets, or with `protect-kernel-defaults` demands. proa never writes them. */
const KERNEL_DEFAULTS = {
  "vm.overcommit_memory": "1",
  "vm.panic_on_oom": "0",
  "kernel.panic": "10",
  "kernel.panic_on_oops": "1",
  "kernel.keys.root_maxkeys": "1000000",
  "kernel.keys.root_maxbytes": "25000000",
};

/** Throws if the operator has asked for a protection that this host does not give. */
export function checkHardening(config: Pick<AgentConfig, "kubelet" | "needsSeLinux">, read = readKernelFile): void {
  if (config.needsSeLinux && read("/sys/fs/selinux/enforce") === "") {
    throw new OperatorError("--selinux is set, and this host does not have SELinux turned on", {
      fix: "turn it on, install the package container-selinux and reboot; or leave the setting out",
    });
  }
  if (!config.kubelet.protectsKernel) return;
  const wrong = Object.entries(KERNEL_DEFAULTS)
    .map(([name, wanted]) => ({ name, wanted, found: read(`/proc/sys/${name.replaceAll(".", "/")}`).trim() }))
    .filter(({ wanted, found }) => found !== wanted);
  if (wrong.length === 0) return;
  const seen = wrong.map(({ name, found }) => `${name} is ${found || "unknown"}`).join(", ");
  const lines = wrong.map(({ name, wanted }) => `${name}=${wanted}`).join(", ");
  throw new OperatorError(`--protect-kernel-defaults is set, and ${seen}`, {
    fix: `put ${lines} in /etc/sysctl.d/90-kubelet.conf, one to a line, and run "sysctl --system"`,
  });
}
