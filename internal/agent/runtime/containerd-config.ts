import { PAUSE_IMAGE_NAME } from "../../assets/pause-image-name.ts";
import { CNI_CONFIG_DIRECTORY, CNI_LINKS, CONTAINERD_SOCKET, CONTAINERD_STATE } from "./paths.ts";

export type CgroupDriver = "cgroupfs" | "systemd";

export interface ContainerdSettings {
  root: string;
  cgroupDriver?: CgroupDriver;
  runc: string;
  /** Without CAP_SYS_RESOURCE, a container that asks for a lower OOM score than containerd's cannot start. */
  mayLowerOomScore: boolean;
}

type Table = Record<string, string | number | boolean | string[]>;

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

/** Version 2 of the format is the one that every release from 1.6 to 2.x reads. */
export function renderContainerdConfig({ root, runc, cgroupDriver, mayLowerOomScore }: ContainerdSettings): string {
  const cri = 'plugins."io.containerd.grpc.v1.cri"';
  const tables: Record<string, Table> = {
    grpc: { address: CONTAINERD_SOCKET },
    [cri]: {
      sandbox_image: PAUSE_IMAGE_NAME,
      restrict_oom_score_adj: !mayLowerOomScore,
      // A layer that is recorded but not yet on disk would be broken for good by a power cut.
      image_pull_with_sync_fs: true,
      // The default since 2.0. A pod should not depend on the host's release.
      enable_unprivileged_ports: true,
      enable_unprivileged_icmp: true,
    },
    [`${cri}.cni`]: { bin_dir: CNI_LINKS, conf_dir: CNI_CONFIG_DIRECTORY },
    [`${cri}.containerd.runtimes.runc`]: { runtime_type: "io.containerd.runc.v2" },
    [`${cri}.containerd.runtimes.runc.options`]: { BinaryName: runc, SystemdCgroup: cgroupDriver === "systemd" },
  };
  return [
    "# proa writes this file at each start.",
    ...renderTable({ version: 2, root, state: CONTAINERD_STATE, disabled_plugins: UNUSED_PLUGINS }),
    ...Object.entries(tables).flatMap(([name, table]) => ["", `[${name}]`, ...renderTable(table)]),
    "",
  ].join("\n");
}

// JSON's strings are TOML's, but for the one control character that JSON leaves bare.
function renderTable(table: Table): string[] {
  return Object.entries(table).map(([key, value]) => `${key} = ${JSON.stringify(value).replaceAll("\x7f", "\\u007f")}`);
}
