import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { systemClock } from "../../../internal/clock/clock.ts";
import { OperatorError } from "../../../internal/errors/operator-error.ts";
import { decode, encode } from "../../../internal/kine/raft/codec.ts";
import { LogFile } from "../../../internal/kine/raft/log-file.ts";
import { etcdContentsOf } from "../../../internal/kine/snapshot/etcd-file.ts";
import { encodeSnapshot } from "../../../internal/kine/snapshot/export.ts";
import { BLOCK_BYTES, CHECKSUM_BYTES, decodePage, encodePage } from "../../../internal/kine/snapshot/format.ts";
import { describeSnapshot, openSnapshot } from "../../../internal/kine/snapshot/read.ts";
import { SnapshotFile } from "../../../internal/kine/snapshot/snapshot-file.ts";
import { boltSample } from "../bolt-sample.ts";
import { BYTES } from "../engine/text.ts";
import { saved } from "../scratch.ts";

const PAGE = {
  leases: [{ id: 7n, ttlSeconds: 60 }],
  entries: [{ key: "/a", value: Buffer.from("b"), createRevision: 2, modRevision: 3, version: 2, lease: 7n }],
};
const entry = (index) => ({ index, term: 1, data: Buffer.from("change"), lease: 7n });
const WRITES = [
  { identity: { id: "a" }, ballot: { term: 1 }, base: { index: 0, term: 0 }, entries: [entry(1)] },
  { ballot: { term: 1 }, entries: [entry(2), entry(3)] },
];

// As docs/raft.md has it, with a salt of zero. A file that proa wrote has a random one, and would differ in each run.
function raftRecord(write) {
  const [head, body] = [Buffer.alloc(12), encode(write)];
  head.writeUInt32BE(body.length);
  head.writeUInt32BE(crc32(body), 4);
  head.writeUInt32BE(crc32(head.subarray(0, 8)), 8);
  return Buffer.concat([head, body]);
}

async function snapshotWithoutChecksum(compress) {
  const contents = { revision: 3, pages: () => [PAGE] };
  const clock = { ...systemClock, nowMs: () => 0 };
  const chunks = await Array.fromAsync(encodeSnapshot({ contents, keys: {}, clock, compress }, AbortSignal.any([])));
  return Buffer.concat(chunks).subarray(0, -CHECKSUM_BYTES);
}

/** Otherwise the checksum would stop every mutation. */
function withChecksum(bytes) {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / BLOCK_BYTES) * BLOCK_BYTES);
  return Buffer.concat([padded, hash("sha256", padded, "buffer")]);
}

export const targets = [
  {
    name: "Raft's frames",
    seeds: WRITES.map((write) => encode(write)),
    run: decode,
    // Only members reach it, and the link to one that sends such a frame is closed.
    refusals: [/^the encoded data/],
  },
  {
    name: "Raft's log",
    seeds: [Buffer.concat([Buffer.from("proaraft\0\0\0\x01\0\0\0\0"), ...WRITES.map(raftRecord)])],
    run: (bytes) => LogFile.open(saved(bytes)),
    share: 0.2,
  },
  { name: "a snapshot's pages", seeds: [encodePage(PAGE)], run: decodePage, refusals: [RangeError] },
  {
    name: "snapshot files",
    seeds: await Promise.all([false, true].map(snapshotWithoutChecksum)),
    async run(bytes) {
      await using file = await SnapshotFile.open(saved(withChecksum(bytes)));
      describeSnapshot(file);
      await Array.fromAsync((await openSnapshot(file, undefined)).contents.pages());
    },
    share: 0.5,
  },
  {
    name: "etcd's bbolt files",
    seeds: [boltSample()],
    async run(bytes) {
      await using file = await SnapshotFile.open(saved(bytes));
      await Array.fromAsync(etcdContentsOf(file).pages());
    },
  },
].map((target) => ({ mutator: BYTES, refusals: [OperatorError], ...target }));
