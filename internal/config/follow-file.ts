import { readFile } from "node:fs/promises";
import { type Clock, sleep } from "../clock/clock.ts";
import type { Logger } from "../log/logger.ts";

export const RELOAD_PERIOD_MS = 60_000;

export interface FollowedFile {
  path: string;
  /** What it held before its last load began. */
  content: string | undefined;
  load(): Promise<void>;
}

/** Loads a file of settings. `followFile` then keeps up with it. */
export async function loadFile(path: string, load: () => Promise<void>): Promise<FollowedFile> {
  const content = await contentOf(path);
  await load();
  return { path, content, load };
}

/** Loads the file again whenever it has changed. One that cannot be used is reported, and the last settings stay. */
export async function followFile(
  file: FollowedFile,
  { clock, log }: { clock: Clock; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  for (let known = file.content; ; ) {
    await sleep(clock, RELOAD_PERIOD_MS, signal);
    const content = await contentOf(file.path);
    if (content === known) continue;
    known = content;
    await file.load().then(
      () => log.info("read a changed file of settings", { path: file.path }),
      (error: unknown) => log.error("a changed file of settings cannot be used, so the last ones stay", { error }),
    );
  }
}

function contentOf(path: string): Promise<string | undefined> {
  return readFile(path, "latin1").catch(() => undefined);
}
