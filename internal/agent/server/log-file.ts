import { watch } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import { abortable } from "../../lifecycle/run.ts";

/** The container that writes a log. */
export interface LogWriter {
  isRunning(): Promise<boolean>;
  /** Calls back when that may have changed. */
  subscribe(onChange: () => void): () => void;
}

export interface LogFileOptions {
  path: string;
  tailLines?: number;
  /** Set to wait for more, across rotations, until this writer has ended. */
  follow?: LogWriter;
  clock: Clock;
  signal: AbortSignal;
}

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;
const POLL_INTERVAL_MS = 500;

/** The bytes of a container's log, read only as fast as they are taken. */
export async function* readLogFile(file: FileHandle, options: LogFileOptions): AsyncGenerator<Buffer> {
  const { size } = await file.stat();
  const cursor = { file, position: await findTail(file, size, options.tailLines) };
  // The end is fixed now, or a container that writes faster than we are read would keep this going for ever.
  if (options.follow === undefined) yield* readOn(cursor, size);
  else yield* followOn(cursor, options.follow, options);
}

interface Cursor {
  file: FileHandle;
  position: number;
}

async function* followOn(cursor: Cursor, writer: LogWriter, options: LogFileOptions): AsyncGenerator<Buffer> {
  const { path, clock, signal } = options;
  let change = Promise.withResolvers<void>();
  let mayHaveEnded = true;
  await using stack = new AsyncDisposableStack();
  stack.defer(watchFolder(dirname(path), clock, () => change.resolve()));
  stack.defer(
    writer.subscribe(() => {
      mayHaveEnded = true;
      change.resolve();
    }),
  );
  stack.defer(() => cursor.file.close());
  for (;;) {
    change = Promise.withResolvers();
    const shouldAsk = mayHaveEnded;
    mayHaveEnded = false;
    // Both are asked before reading, so that what was written up to the end, or to the rotation, is read.
    const hasEnded = shouldAsk && !(await writer.isRunning());
    const isRotated = await hasSuccessor(cursor.file, path);
    yield* readOn(cursor);
    if (isRotated) {
      await cursor.file.close();
      cursor = { file: await open(path), position: 0 };
      yield* readOn(cursor);
    }
    if (hasEnded) return;
    await abortable(change.promise, signal);
  }
}

// The runtime makes the new file before it lets go of the old one, so an empty one proves nothing.
async function hasSuccessor(file: FileHandle, path: string): Promise<boolean> {
  const named = await stat(path).catch(() => undefined);
  return named !== undefined && named.size > 0 && named.ino !== (await file.stat()).ino;
}

function watchFolder(folder: string, clock: Clock, onChange: () => void): () => void {
  try {
    const watcher = watch(folder, onChange).on("error", onChange);
    return () => watcher.close();
  } catch {
    // The host has run out of inotify watches.
    const poll = (): void => {
      onChange();
      cancel = clock.after(POLL_INTERVAL_MS, poll);
    };
    let cancel = clock.after(POLL_INTERVAL_MS, poll);
    return () => cancel();
  }
}

async function* readOn(cursor: Cursor, end = Number.POSITIVE_INFINITY): AsyncGenerator<Buffer> {
  while (cursor.position < end) {
    const chunk = await readAt(cursor.file, cursor.position, Math.min(CHUNK_BYTES, end - cursor.position));
    if (chunk.length === 0) return;
    cursor.position += chunk.length;
    yield chunk;
  }
}

/** Where the last so many whole lines begin. */
async function findTail(file: FileHandle, size: number, lines: number | undefined): Promise<number> {
  if (lines === undefined) return 0;
  let newlinesLeft = lines + 1;
  for (let end = size; end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const chunk = await readAt(file, start, end - start);
    for (let at = chunk.length - 1; at >= 0; at--) {
      if (chunk[at] === NEWLINE && --newlinesLeft === 0) return start + at + 1;
    }
  }
  return 0;
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}
