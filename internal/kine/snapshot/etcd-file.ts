import { DecodeError } from "../../api/codec/decode-error.ts";
import { Reader } from "../../api/codec/wire.ts";
import { toBigInt } from "../../api/json.ts";
import type { Key } from "../keys.ts";
import type { KeyValue, Lease } from "../store.ts";
import { BoltReader } from "./bolt.ts";
import { type Contents, inPages } from "./contents.ts";
import type { SnapshotFile } from "./snapshot-file.ts";

// A row's name is its revision and its place in that revision. One more byte marks a deletion.
const ROW_NAME_BYTES = 17;
const COMPACTION_MARKS = ["scheduledCompactRev", "finishedCompactRev"];

/**
 * What etcd's own snapshot holds at its last revision. The file lists every change in order, so a first pass finds
 * each key's last one: the names of all keys are held in memory, and no values.
 */
export function etcdContentsOf(file: SnapshotFile): Contents {
  // The database file of a stopped member is the same without the checksum.
  if (file.endsInChecksum) file.verifyChecksum();
  const bolt = new BoltReader(file);
  const changes = () => {
    const rows = bolt.bucket("key");
    if (rows === undefined) throw file.damaged("it is a bbolt file, but not etcd's");
    return rows;
  };
  let [revision, place] = [1, 0];
  const lastPlaces = new Map<Key, number>();
  for (const [name, message] of changes()) {
    const { key } = toEntry(file, message);
    if (name.length > ROW_NAME_BYTES) lastPlaces.delete(key);
    else lastPlaces.set(key, place);
    revision = revisionIn(file, name);
    place++;
  }
  // A compaction may have removed the last change, and a restore may have moved the revision on.
  for (const [name, mark] of bolt.bucket("meta") ?? []) {
    if (COMPACTION_MARKS.includes(name.toString())) revision = Math.max(revision, revisionIn(file, mark));
  }
  const leases = Array.from(bolt.bucket("lease") ?? [], ([, message]) => toLease(file, message));
  const current = new Set(lastPlaces.values());
  const entries = () =>
    Iterator.from(changes())
      .filter((_row, index) => current.has(index))
      .map(([, message]) => toEntry(file, message));
  return { revision, pages: () => inPages(leases, entries()) };
}

function revisionIn(file: SnapshotFile, name: Buffer): number {
  if (name.length < ROW_NAME_BYTES) throw file.damaged("a revision is cut short");
  return Number(name.readBigInt64BE());
}

function toEntry(file: SnapshotFile, message: Buffer): KeyValue {
  const { bytes, numbers } = fieldsOf(file, message);
  return {
    key: bytes[1]?.toString("latin1") ?? "",
    createRevision: numbers[2] ?? 0,
    modRevision: numbers[3] ?? 0,
    version: numbers[4] ?? 0,
    value: bytes[5] ?? Buffer.alloc(0),
    lease: toBigInt(numbers[6] ?? 0),
  };
}

function toLease(file: SnapshotFile, message: Buffer): Lease {
  const { numbers } = fieldsOf(file, message);
  return { id: toBigInt(numbers[1] ?? 0), ttlSeconds: numbers[2] ?? 0 };
}

function fieldsOf(file: SnapshotFile, message: Buffer): { bytes: Buffer[]; numbers: number[] } {
  const [bytes, numbers]: [Buffer[], number[]] = [[], []];
  const reader = new Reader(message);
  try {
    reader.eachField(
      (field) => {
        bytes[field] = reader.bytes();
      },
      (field, value) => {
        numbers[field] = value;
      },
    );
  } catch (error) {
    throw error instanceof DecodeError ? file.damaged(error.message) : error;
  }
  return { bytes, numbers };
}
