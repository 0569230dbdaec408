import { randomBytes } from "node:crypto";

/**
 * Each offset below `size` once, in the order to try them. The lowest `staticBand` come last, so that the values that
 * people choose by hand stay free. Each band starts at a random place, so that servers seldom race for one value.
 */
export function* offsetsToTry(size: bigint, staticBand: bigint): Generator<bigint> {
  const split = staticBand < size ? staticBand : size;
  yield* fromRandomStart(split, size - split);
  yield* fromRandomStart(0n, split);
}

/** Upstream's rule: a fraction of the range, from 16 values to `most`, and none in a range too small to have it. */
export function staticBandOf(size: bigint, { divisor, most }: { divisor: bigint; most: bigint }): bigint {
  const least = 16n;
  if (size <= least) return 0n;
  const share = size / divisor;
  return share < least ? least : share > most ? most : share;
}

function* fromRandomStart(first: bigint, count: bigint): Generator<bigint> {
  if (count <= 0n) return;
  const start = randomBytes(8).readBigUInt64BE();
  for (let step = 0n; step < count; step++) yield first + ((start + step) % count);
}
