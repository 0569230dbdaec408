import { OperatorError } from "../../errors/operator-error.ts";
import { isBoltFile } from "./bolt.ts";
import { etcdContentsOf } from "./etcd-file.ts";
import { isProaSnapshot, type OpenedSnapshot, openSnapshot } from "./read.ts";
import type { SnapshotFile } from "./snapshot-file.ts";

const ZIP_MAGIC = Buffer.from("PK\x03\x04");

/** Opens a snapshot of proa's or of etcd's. The file must stay open. */
export async function openAnySnapshot(file: SnapshotFile, password: string | undefined): Promise<OpenedSnapshot> {
  if (isProaSnapshot(file)) return await openSnapshot(file, password);
  if (isBoltFile(file)) return { contents: etcdContentsOf(file), keys: {} };
  if (file.startsWith(ZIP_MAGIC)) {
    throw new OperatorError(`${file.name} is a zip file`, { fix: "unzip it, and name the snapshot that is inside" });
  }
  throw new OperatorError(`${file.name} is no snapshot`, {
    fix: 'name a file that "proa etcd-snapshot save" or "etcdctl snapshot save" wrote; "proa migrate" reads a state.db',
  });
}
