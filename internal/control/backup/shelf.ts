/** A place that keeps snapshots: the folder, or a bucket. */
export interface Shelf {
  /** Oldest first. */
  list(): Promise<Shelved[]>;
  remove(name: string): Promise<void>;
  /** How many of a series it keeps, or 0 for all. */
  retention: number;
}

export interface Shelved {
  name: string;
  /** A `file:` or `s3:` address. */
  location: string;
  sizeBytes: number;
  createdMs: number;
}

/** The snapshots that one node saves under one name, each called `NAME-NODE-SECONDS`. */
export interface Series {
  name: string;
  nodeName: string;
}

/** The number is later than any of the series, even if the clock is not, so that names keep the order of saving. */
export function planName(series: Series, present: readonly Shelved[], nowMs: number): string {
  const taken = present.map(({ name }) => secondsIn(series, name) ?? 0);
  const seconds = taken.reduce((next, it) => Math.max(next, it + 1), Math.floor(nowMs / 1000));
  return `${series.name}-${series.nodeName}-${seconds}`;
}

/** The names to remove. Those of other series and other nodes are never among them. */
export function planPrune(series: Series, present: readonly Shelved[], retention: number): string[] {
  const ours = present.map(({ name }) => name).filter((name) => secondsIn(series, name) !== undefined);
  const oldestFirst = ours.toSorted((a, b) => (secondsIn(series, a) ?? 0) - (secondsIn(series, b) ?? 0));
  return retention === 0 ? [] : oldestFirst.slice(0, -retention);
}

export async function prune(shelf: Shelf, series: Series): Promise<string[]> {
  const names = planPrune(series, await shelf.list(), shelf.retention);
  for (const name of names) await shelf.remove(name);
  return names;
}

/** Copying a file changes its time, so the time in its name counts first. */
export function createdMsOf(name: string, modifiedMs: number): number {
  const [, seconds] = /-(\d{10})$/.exec(name) ?? [];
  return seconds === undefined ? modifiedMs : Number(seconds) * 1000;
}

export function byAge(a: Shelved, b: Shelved): number {
  return a.createdMs - b.createdMs;
}

function secondsIn({ name, nodeName }: Series, candidate: string): number | undefined {
  const prefix = `${name}-${nodeName}-`;
  const rest = candidate.slice(prefix.length);
  return candidate.startsWith(prefix) && /^\d{1,12}$/.test(rest) ? Number(rest) : undefined;
}
