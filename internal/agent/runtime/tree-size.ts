import { lstat, readdir } from "node:fs/promises";

const SLASH = Buffer.from("/");

/** The names below a directory, and the lengths of its files and links. Unlike blocks, these outlast a sync or a copy. */
export async function measureTree(root: string, signal: AbortSignal): Promise<{ entries: number; bytes: number }> {
  const size = { entries: 0, bytes: 0 };
  // An image's names need not be UTF-8.
  const directories = [Buffer.from(root)];
  for (let directory = directories.pop(); directory !== undefined; directory = directories.pop()) {
    for (const name of await readdir(directory, "buffer")) {
      signal.throwIfAborted();
      const path = Buffer.concat([directory, SLASH, name]);
      const entry = await lstat(path);
      size.entries++;
      if (entry.isDirectory()) directories.push(path);
      else size.bytes += entry.size;
    }
  }
  return size;
}
