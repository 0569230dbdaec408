/** The indexes of an Indexed Job, written as in `1,3-5,7`. */
export type Interval = [first: number, last: number];

export const INDEXES_FORM = "must list rising indexes below completions, as in '1,3-5,7'";

/** Undefined unless the indexes rise, and are all below `completions`. */
export function parseIndexes(text: string, completions: number): Interval[] | undefined {
  const intervals = text === "" ? [] : text.split(",").map((item) => parseInterval(item, completions));
  const rises = (it: Interval | undefined, index: number): it is Interval =>
    it !== undefined && it[0] > (intervals[index - 1]?.[1] ?? -1);
  return intervals.every(rises) ? intervals : undefined;
}

function parseInterval(text: string, completions: number): Interval | undefined {
  const [, first, last] = /^(\+?\d+)(?:-(\+?\d+))?$/.exec(text) ?? [];
  const interval: Interval = [Number(first), Number(last ?? first)];
  return interval[1] < completions && (last === undefined || interval[0] < interval[1]) ? interval : undefined;
}

export function countIndexes(intervals: Interval[]): number {
  return intervals.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

/** For two lists that `parseIndexes` gave. */
export function indexesOverlap(a: Interval[], b: Interval[]): boolean {
  const all = [...a, ...b].sort(([left], [right]) => left - right);
  return all.some(([first], index) => first <= (all[index - 1]?.[1] ?? -1));
}

export function formatIndexes(intervals: Interval[]): string {
  return intervals
    .map(([first, last]) => (first === last ? first : last === first + 1 ? `${first},${last}` : `${first}-${last}`))
    .join(",");
}

/** Sorts intervals, and joins those that touch or overlap. */
export function mergeIndexes(intervals: Interval[]): Interval[] {
  const merged: Interval[] = [];
  for (const [first, last] of intervals.toSorted(([left], [right]) => left - right)) {
    const previous = merged.at(-1);
    if (previous !== undefined && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

/** For intervals that rise. */
export function hasIndex(intervals: Interval[], index: number): boolean {
  for (let low = 0, high = intervals.length - 1; low <= high; ) {
    const middle = (low + high) >> 1;
    const [first, last] = intervals[middle] as Interval;
    if (index < first) high = middle - 1;
    else if (index > last) low = middle + 1;
    else return true;
  }
  return false;
}

/** The lowest `count` indexes below `completions` that are in none of the intervals. */
export function firstFreeIndexes(taken: Interval[], completions: number, count: number): number[] {
  const free: number[] = [];
  let next = 0;
  for (const [first, last] of [...mergeIndexes(taken), [completions, completions] as Interval]) {
    while (next < Math.min(first, completions) && free.length < count) free.push(next++);
    next = last + 1;
  }
  return free;
}
