/** What a kubelet answers at `/stats/summary`. Times are RFC 3339, and a figure that is not known is left out. */
export interface Summary {
  node: NodeSummary;
  pods: PodSummary[];
}

export interface Usage {
  cpu?: {
    time: string;
    usageNanoCores?: number;
    usageCoreNanoSeconds?: number;
    /** What `usageNanoCores` is the average of. Only proa's kubelet says so. */
    windowMs?: number;
  };
  memory?: {
    time: string;
    availableBytes?: number;
    usageBytes?: number;
    workingSetBytes?: number;
    rssBytes?: number;
    pageFaults?: number;
    majorPageFaults?: number;
  };
  swap?: { time: string; swapAvailableBytes?: number; swapUsageBytes?: number };
}

export interface NodeSummary extends Usage {
  nodeName: string;
  systemContainers?: ContainerSummary[];
  startTime: string;
  network?: NetworkSummary;
  fs?: DiskSummary;
  runtime?: { imageFs?: DiskSummary; containerFs?: DiskSummary };
  rlimit?: { time: string; maxpid: number; curproc: number };
}

export interface PodSummary extends Usage {
  podRef: { name: string; namespace: string; uid: string };
  startTime: string;
  containers?: ContainerSummary[];
  network?: NetworkSummary;
  volume?: (DiskSummary & { name: string })[];
  "ephemeral-storage"?: DiskSummary;
  process_stats?: { process_count: number };
}

export interface ContainerSummary extends Usage {
  name: string;
  startTime: string;
  rootfs?: DiskSummary;
  logs?: DiskSummary;
}

/** What something uses of a file system, and what that file system has. */
export interface DiskSummary {
  time: string;
  availableBytes?: number;
  capacityBytes?: number;
  usedBytes?: number;
  inodesFree?: number;
  inodes?: number;
  inodesUsed?: number;
}

export interface InterfaceSummary {
  name: string;
  rxBytes?: number;
  rxErrors?: number;
  txBytes?: number;
  txErrors?: number;
}

/** Its own figures are those of `eth0`. */
export interface NetworkSummary extends InterfaceSummary {
  time: string;
  interfaces: InterfaceSummary[];
}
