import { isRecord } from "../../../api/json.ts";
import { PAUSE_IMAGE_NAME } from "../../../assets/pause-image-name.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import type { CgroupDriver } from "../../host/cgroup-layout.ts";
import { CNI_CONFIG_DIRECTORY, CNI_LINKS, CONTAINERD_SOCKET, CONTAINERD_STATE, REGISTRY_HOSTS } from "../paths.ts";
import { hasEntries, loginsOf } from "../registries/endpoints.ts";
import type { Registries } from "../registries/registries-file.ts";
import { applyDropIn, CRI_PLUGIN, type DropIn, merge, type Table, valueAt } from "./drop-ins.ts";
import { type FoundRuntimes, RUNC_SHIM } from "./handlers.ts";

export interface ConfigFacts {
  root: string;
  /** With runc. */
  runtimes: FoundRuntimes;
  defaultRuntime?: string;
  cgroupDriver?: CgroupDriver;
  logLevel?: string;
  /** Without CAP_SYS_RESOURCE, a container that asks for a lower OOM score than containerd's cannot start. */
  mayLowerOomScore: boolean;
  hasSeLinux: boolean;
  registries: Registries;
  dropIns: readonly DropIn[];
}

// Each of these would probe the host, poll, or write outside our folders. A release ignores the names that it lacks.
const UNUSED_PLUGINS = [
  ...["aufs", "blockfile", "btrfs", "devmapper", "erofs", "zfs"].map((name) => `io.containerd.snapshotter.v1.${name}`),
  "io.containerd.differ.v1.erofs",
  "io.containerd.internal.v1.opt",
  "io.containerd.internal.v1.restart",
  "io.containerd.internal.v1.tracing",
  "io.containerd.monitor.container.v1.restart",
  "io.containerd.tracing.processor.v1.otlp",
];
const CRI = ["plugins", CRI_PLUGIN];
const FIXED_KEYS = [["root"], ["state"], ["imports"], ["grpc", "address"], [...CRI, "sandbox_image"]];
const REGISTRY_KEYS = ["config_path", "mirrors"].map((key) => [...CRI, "registry", key]);

/** Version 2 of the format is the one that every release from 1.6 to 2.x reads. Its integers are bigints. */
export function planContainerdConfig(facts: ConfigFacts): { config: Table; handlers: string[] } {
  const { defaultRuntime, cgroupDriver, registries, dropIns } = facts;
  const fixed = hasEntries(registries) ? [...FIXED_KEYS, ...REGISTRY_KEYS] : FIXED_KEYS;
  const merged = dropIns.reduce((config, dropIn) => applyDropIn(config, dropIn, fixed), baseConfig(facts));

  const runtimes = valueAt(merged, [...CRI, "containerd", "runtimes"]);
  const handlers = Object.keys(isRecord(runtimes) ? runtimes : {});
  const chosen = defaultRuntime ?? String(valueAt(merged, [...CRI, "containerd", "default_runtime_name"]) ?? "runc");
  if (!handlers.includes(chosen)) {
    throw new OperatorError(`the default runtime "${chosen}" is not on this host, which has ${handlers.join(", ")}`, {
      fix: "install it where PATH leads, or describe it in a drop-in, or name another with --default-runtime",
    });
  }
  // A runtime that names cgroups otherwise than the kubelet can start no pod.
  const withDriver = handlers.map((name) => [name, { options: { SystemdCgroup: cgroupDriver === "systemd" } }]);
  const containerd = { default_runtime_name: chosen, runtimes: Object.fromEntries(withDriver) };
  return { config: merge(merged, { plugins: { [CRI_PLUGIN]: { containerd } } }), handlers };
}

function baseConfig({ root, runtimes, logLevel, mayLowerOomScore, hasSeLinux, registries }: ConfigFacts): Table {
  const handlers = Object.entries(runtimes).map(([name, { type, path }]) => [
    name,
    { runtime_type: type, options: type === RUNC_SHIM ? { BinaryName: path } : {} },
  ]);
  const logins = loginsOf(registries)
    .entries()
    .map(([host, auth]) => [host, { auth }]);
  const cri = {
    sandbox_image: PAUSE_IMAGE_NAME,
    restrict_oom_score_adj: !mayLowerOomScore,
    enable_selinux: hasSeLinux,
    // A layer that is recorded but not yet on disk would be broken for good by a power cut.
    image_pull_with_sync_fs: true,
    // The defaults since 2.0. A pod should not depend on the host's release.
    enable_unprivileged_ports: true,
    enable_unprivileged_icmp: true,
    enable_cdi: true,
    // Left on, it drops each container's limit on huge pages.
    disable_hugetlb_controller: false,
    cni: { bin_dir: CNI_LINKS, conf_dir: CNI_CONFIG_DIRECTORY },
    containerd: { runtimes: Object.fromEntries(handlers) },
    registry: hasEntries(registries) ? { config_path: REGISTRY_HOSTS, configs: Object.fromEntries(logins) } : undefined,
  };
  return {
    version: 2n,
    root,
    state: CONTAINERD_STATE,
    disabled_plugins: UNUSED_PLUGINS,
    grpc: { address: CONTAINERD_SOCKET },
    debug: logLevel ? { level: logLevel } : undefined,
    plugins: { [CRI_PLUGIN]: cri },
  };
}
