import type { Host } from "../../internal/sandbox/host.ts";
import type { Network } from "../../internal/sandbox/network.ts";
import type { Cluster } from "../../test/support/cluster.ts";

/** A Kubernetes to measure. */
export interface Contender {
  name: string;
  /** Does what an installer would, off the clock, and starts nothing. */
  prepare(host: Host): Promise<Cluster>;
  /** Starts the control plane on one host, and its only node on another. */
  startApart(server: Host, node: Host): Promise<Cluster>;
  /** Starts a member of the store on each host, which serves etcd's API over TLS on port 2379. */
  startStore(hosts: Host[]): Promise<void>;
}

/** One run on a new host. It knows the contender only as a `Cluster`, so all are treated alike. */
export interface Scenario {
  name: string;
  /** It watches a cluster at rest for long. All such are run once, side by side. */
  isRestful?: boolean;
  /** Call `prepare` again after each boot. */
  run(prepare: () => Promise<Cluster>, host: Host, settings: Settings, round: Round): Promise<Reading[]>;
}

/** For a scenario that needs more hosts, or one part of the contender alone. */
export interface Round {
  network: Network;
  contender: Contender;
  /** Says that the cluster is set up, and resolves once it and any beside it have settled. */
  settled(): Promise<void>;
}

export interface Reading {
  measure: string;
  unit: string;
  value: number;
  isMoreBetter?: boolean;
}

export interface Settings {
  contenders: Contender[];
  scenarios: Scenario[];
  rounds: number;
  /** How long a cluster is left alone before it counts as idle. */
  settleMs: number;
  /** How long an idle cluster is watched. */
  idleMs: number;
  /** Multiplies the simulated nodes and their pods. */
  scale: number;
  /** A file that gathers the samples of several runs. */
  resultsPath: string | undefined;
}
