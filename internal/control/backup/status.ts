import { type Totals, totalsOf } from "../../kine/snapshot/contents.ts";
import { openAnySnapshot } from "../../kine/snapshot/open.ts";
import { describeSnapshot, isProaSnapshot, WrongTokenError } from "../../kine/snapshot/read.ts";
import type { SnapshotFile } from "../../kine/snapshot/snapshot-file.ts";

export interface Status extends Pick<Totals, "keys" | "leases"> {
  snapshot: string;
  format: string;
  created?: string;
  revision: number;
  size: number;
  checksum: string;
  encrypted: boolean;
  /** Whether all of it was read, which takes the token if it is encrypted. */
  opens: boolean;
}

/** Reads all that it can of a snapshot, and throws if that is damaged. */
export async function statusOf(file: SnapshotFile, password: string | undefined, signal: AbortSignal): Promise<Status> {
  const common = { snapshot: file.name, size: file.sizeBytes };
  if (!isProaSnapshot(file)) {
    const { contents } = await openAnySnapshot(file, undefined);
    const { keys, leases } = await totalsOf(contents, signal);
    const checksum = file.endsInChecksum ? file.verifyChecksum() : "none";
    return {
      ...common,
      format: "etcd",
      revision: contents.revision,
      keys,
      leases,
      checksum,
      encrypted: false,
      opens: true,
    };
  }
  const { format, created, revision, keys, leases, checksum, encrypted } = describeSnapshot(file);
  const opened = await openAnySnapshot(file, password).catch((error: unknown) => {
    if (!(error instanceof WrongTokenError)) throw error;
  });
  if (opened) await totalsOf(opened.contents, signal);
  return { ...common, format: `proa ${format}`, created, revision, keys, leases, checksum, encrypted, opens: !!opened };
}
