/** What the server's half of local-path and a node's half agree on. */

export const LOCAL_PATH_USER = "system:local-path-provisioner";
/** The first segment of the kubelet's path for orders, and the subresource of the Node that grants it. */
export const LOCAL_PATH_ROUTE = "local-path";

/** An order names a directory by its volume or snapshot. Only the node's own records turn that into a path. */
export type Order = MakeOrder | RemoveOrder | { action: "describe"; name: string };

export interface MakeOrder {
  action: "make";
  name: string;
  /** Follows the name in the directory's own, for whoever looks at the disk. */
  label: string;
  /** Where to make it. By default, a snapshot goes beside its source, and a volume in the node's `storage`. */
  root?: string;
  /** The name of a volume or snapshot on the same node, to copy. */
  source?: string;
  /** Takes a copy during which the source changed. */
  allowChanges?: boolean;
  capacity: string;
}

export interface RemoveOrder {
  action: "remove";
  name: string;
  /** Where the server believes it to be. If it is elsewhere, nothing is removed. */
  path?: string;
}

export interface LocalDirectory {
  path: string;
  capacity: string;
  madeMs: number;
}

const UID = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;
const VOLUME_NAME = new RegExp(`^pvc-${UID}$`);
const SNAPSHOT_NAME = new RegExp(`^snapshot-${UID}$`);
const MAX_FILE_NAME_LENGTH = 255;

export function isVolumeName(name: string): boolean {
  return VOLUME_NAME.test(name);
}

export function isSnapshotName(name: string): boolean {
  return SNAPSHOT_NAME.test(name);
}

export function directoryNameOf({ name, label }: Pick<MakeOrder, "name" | "label">): string {
  return `${name}_${label.replace(/[^\w.-]/g, "-")}`.slice(0, MAX_FILE_NAME_LENGTH);
}
