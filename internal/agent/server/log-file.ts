import { watch } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import { abortable } from "../../lifecycle/run.ts";
import { LogSuccessors } from "./log-successors.ts";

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
  const successors = stack.use(new LogSuccessors(path, (await cursor.file.stat()).ino));
  stack.defer(
    watchFolder(dirname(path), clock, (isWrite) => {
      if (!isWrite) void successors.look();
      change.resolve();
    }),
  );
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
    while (await successors.hasTakenOver()) {
      yield* readOn(cursor);
      await cursor.file.close();
      cursor = { file: successors.take(), position: 0 };
    }
    yield* readOn(cursor);
    if (hasEnded) return;
    await abortable(change.promise, signal);
  }
}

function watchFolder(folder: string, clock: Clock, onChange: (isWrite: boolean) => void): () => void {
  try {
    const watcher = watch(folder, (event) => onChange(event === "change")).on("error", () => onChange(false));
    return () => watcher.close();
  } catch {
    // The host has run out of inotify watches.
    const poll = (): void => {
      onChange(false);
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
