import type { Host } from "../../internal/sandbox/host.ts";
import type { Cluster } from "../../test/support/cluster.ts";

/** A Kubernetes to measure. */
export interface Contender {
  name: string;
  /** Does what an installer would, off the clock, and starts nothing. */
  prepare(host: Host): Promise<Cluster>;
}

/** One run on a new host. It knows the contender only as a `Cluster`, so all are treated alike. */
export interface Scenario {
  name: string;
  /** Call `prepare` again after each boot. */
  run(prepare: () => Promise<Cluster>, host: Host, settings: Settings): Promise<Reading[]>;
}

export interface Reading {
  measure: string;
  unit: string;
  value: number;
}

export interface Settings {
  contenders: Contender[];
  scenarios: Scenario[];
  rounds: number;
  /** How long a cluster is left alone before it counts as idle. */
  settleMs: number;
}
