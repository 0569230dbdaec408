/** Tells the items of a merged list apart. Its results are compared as a Map compares keys. */
export type Identify = (item: unknown) => unknown;

/**
 * The order that a strategic merge leaves a list in. The items that `wanted` names take its order, and the others keep
 * the one that they had in `live`. Each of those others comes before a named item only if it did so in `live`.
 */
export function orderItems(
  items: readonly unknown[],
  { wanted, live }: { wanted: readonly unknown[]; live: readonly unknown[] },
  identify: Identify,
): unknown[] {
  const wantedAt = firstPositions(wanted, identify);
  const liveAt = firstPositions(live, identify);
  const position = (positions: Map<unknown, number>, item: unknown): number => positions.get(identify(item)) ?? -1;
  const named = items.filter((item) => wantedAt.has(identify(item)));
  const others = items.filter((item) => !wantedAt.has(identify(item)));
  named.sort((a, b) => position(wantedAt, a) - position(wantedAt, b));
  others.sort((a, b) => position(liveAt, a) - position(liveAt, b));
  const ordered: unknown[] = [];
  let next = 0;
  for (const item of named) {
    for (; next < others.length; next++) {
      const was = position(liveAt, others[next]);
      if (was < 0 || was >= position(liveAt, item)) break;
      ordered.push(others[next]);
    }
    ordered.push(item);
  }
  return ordered.concat(others.slice(next));
}

export function firstPositions(items: readonly unknown[], identify: Identify): Map<unknown, number> {
  const positions = new Map<unknown, number>();
  for (const [index, item] of items.entries()) {
    const identity = identify(item);
    if (!positions.has(identity)) positions.set(identity, index);
  }
  return positions;
}

/** Whether all of `items` are in `order`, and in that order. */
export function followsOrder(items: readonly unknown[], order: readonly unknown[], identify: Identify): boolean {
  let matched = 0;
  for (const item of order) {
    if (matched < items.length && identify(items[matched]) === identify(item)) matched++;
  }
  return matched === items.length;
}
