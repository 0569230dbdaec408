import type { PersistentVolume, Pod } from "../../../api/generated/core-v1.ts";
import type { DiskSummary } from "../../../metrics/summary.ts";

/** A pod's wish for storage that lies outside its directory, and outlasts it. */
export interface StorageRequest {
  pod: Pod;
  /** The PersistentVolume's name, or the volume's where the pod gives the source itself. */
  name: string;
  persistentVolume?: PersistentVolume;
  readOnly: boolean;
  isBlock: boolean;
  /** The pod has a sandbox, as after a restart of proa. What it has mounted keeps its owners and modes. */
  isRunning: boolean;
}

/** What the runtime needs to know of a volume that is set up. */
export interface Placement {
  hostPath: string;
  readOnly?: boolean;
  takesSeLinuxLabel?: boolean;
  /** It may be a network mount whose server has died. */
  mayHang?: boolean;
}

export type StorageUsage = Omit<DiskSummary, "time">;

export interface Storage extends Placement {
  measure?(signal: AbortSignal): Promise<StorageUsage>;
  /** Lets the file system fill a volume that has been made larger. */
  grow?(bytes: bigint, signal: AbortSignal): Promise<void>;
  /** For a driver that wants to be called again and again. */
  renew?(signal: AbortSignal): Promise<void>;
}
