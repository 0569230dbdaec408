import type { Store } from "./store.ts";

/** An open store with what its operator needs beside the keys. */
export interface Backend extends Store, AsyncDisposable {
  maintenance: Maintenance;
}

/** Calls that a backend cannot serve fail with a `StoreError`. */
export interface Maintenance {
  /** Of this member alone. It answers without a quorum. */
  status(): Promise<BackendStatus>;
  members(): Promise<Member[]>;
  /** Gives all free space back to the file system. Reads go on meanwhile. */
  defragment(): Promise<void>;
  /** Clears the alarm for the quota. The next write raises it again if the store is still too large. */
  disarmAlarm(): Promise<void>;
  /** Equal on members that hold the same history up to `revision`, which is the current one if 0. */
  hash(revision: number): Promise<{ hash: number; revision: number; compactedRevision: number }>;
}

export interface BackendStatus {
  clusterId: bigint;
  memberId: bigint;
  /** 0 while there is none. */
  leaderId: bigint;
  revision: number;
  term: number;
  commitIndex: number;
  appliedIndex: number;
  sizeBytes: number;
  usedBytes: number;
  isLearner: boolean;
  /** While it is raised, puts and lease grants fail with `NoSpace`. */
  quotaAlarm: boolean;
  /** Of the built-in store: whether it has had to draw on its reserve, and not yet made that up. */
  isDiskFull?: boolean;
  /** Of the built-in store: how long ago the oldest compaction was whose rows are not all removed yet, or 0. */
  purgeLagMs?: number;
}

export interface Member {
  id: bigint;
  name: string;
  peerUrls: string[];
  clientUrls: string[];
  isLearner: boolean;
}
