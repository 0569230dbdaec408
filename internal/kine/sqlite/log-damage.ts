import { PAGE_SIZE_BYTES } from "./format.ts";

// The layout of SQLite's write-ahead log.
const HEAD = { salt: 16, sum: 24, bytes: 32 };
const FRAME = { commitSize: 4, salt: 8, sum: 16, page: 24, bytes: 24 + PAGE_SIZE_BYTES };
const BIG_ENDIAN_MAGIC = 0x377f0683;

/**
 * SQLite takes the first bad frame of its log for the end, and silently drops the rest. That is right for a commit that
 * a power cut tore. But where each commit is synced before the next begins, a frame that follows on from a later commit
 * shows that acknowledged writes would go. Returns the offset of such damage.
 */
export function findLogDamage(log: Buffer): number | undefined {
  if (log.length < HEAD.bytes + 2 * FRAME.bytes) return undefined;
  const view = new DataView(log.buffer, log.byteOffset, log.length);
  const isLittleEndian = view.getUint32(0) !== BIG_ENDIAN_MAGIC;
  const sumAt = (offset: number): Sum => [view.getUint32(offset), view.getUint32(offset + 4)];
  const add = ([first, second]: Sum, from: number, to: number): Sum => {
    for (let at = from; at < to; at += 8) {
      first = (first + view.getUint32(at, isLittleEndian) + second) >>> 0;
      second = (second + view.getUint32(at + 4, isLittleEndian) + first) >>> 0;
    }
    return [first, second];
  };
  const isStored = (sum: Sum, offset: number): boolean => sum.join() === sumAt(offset).join();
  const isHeadSound = view.getUint32(0) !== 0 && isStored(add([0, 0], 0, HEAD.sum), HEAD.sum);
  let damage = isHeadSound ? undefined : 0;
  for (let at = HEAD.bytes; at + FRAME.bytes <= log.length; at += FRAME.bytes) {
    const previous = at - FRAME.bytes;
    // Frames with another salt are left over from before the last checkpoint.
    const isCurrent = !isHeadSound || view.getBigUint64(at + FRAME.salt) === view.getBigUint64(HEAD.salt);
    const before = sumAt(previous < 0 ? HEAD.sum : previous + FRAME.sum);
    const follows =
      isCurrent &&
      view.getUint32(at) !== 0 &&
      isStored(add(add(before, at, at + FRAME.salt), at + FRAME.page, at + FRAME.bytes), at + FRAME.sum);
    if (!follows) damage ??= at;
    else if (damage !== undefined && previous > 0 && view.getUint32(previous + FRAME.commitSize) !== 0) return damage;
  }
  return undefined;
}

type Sum = [number, number];
