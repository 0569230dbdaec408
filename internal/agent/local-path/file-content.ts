import { constants } from "node:fs";
import { copyFile, open } from "node:fs/promises";

const CHUNK_BYTES = 1024 * 1024;
const ZEROS = Buffer.alloc(CHUNK_BYTES);

/** Makes a file with the first so many bytes of another. It shares their blocks if it can, and else keeps holes. */
export async function copyContent(source: Buffer, target: Buffer, sizeBytes: number, signal: AbortSignal) {
  if (sizeBytes > CHUNK_BYTES && (await shareBlocks(source, target))) return;
  await using from = await open(source, "r");
  await using to = await open(target, "wx", 0o600);
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, sizeBytes));
  let position = 0;
  // The size bounds the work on a file that grows meanwhile.
  while (position < sizeBytes) {
    signal.throwIfAborted();
    const { bytesRead } = await from.read(buffer, 0, Math.min(buffer.length, sizeBytes - position), position);
    if (bytesRead === 0) break;
    let written = ZEROS.compare(buffer, 0, bytesRead, 0, bytesRead) === 0 ? bytesRead : 0;
    while (written < bytesRead) {
      written += (await to.write(buffer, written, bytesRead - written, position + written)).bytesWritten;
    }
    position += bytesRead;
  }
  await to.truncate(position);
}

/** XFS, Btrfs and ZFS can. A failure leaves no file. */
function shareBlocks(source: Buffer, target: Buffer): Promise<boolean> {
  return copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE_FORCE).then(
    () => true,
    () => false,
  );
}
