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
