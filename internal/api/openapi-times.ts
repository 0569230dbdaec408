import { parseDurationMs } from "./duration.ts";
import { parseRfc3339 } from "./time.ts";

/** OpenAPI's formats of time, which are looser than the API's own. Each gives undefined for other text. */

const NS_PER_SECOND = 1_000_000_000n;

/** Nanoseconds since 1970. */
export function parseDateTime(text: string): bigint | undefined {
  const time = parseRfc3339(text.toUpperCase());
  return time && BigInt(time.epochSeconds) * NS_PER_SECOND + BigInt(time.fraction.slice(0, 9).padEnd(9, "0"));
}

/** Each unit's short names, the start of its long one, and its length. */
const UNITS: [short: string[], long: string, ns: bigint][] = [
  [["ns"], "nano", 1n],
  [["us", "µs"], "micro", 1000n],
  [["ms"], "milli", 1_000_000n],
  [["s"], "sec", NS_PER_SECOND],
  [["m"], "min", 60n * NS_PER_SECOND],
  [["h", "hr"], "hour", 3600n * NS_PER_SECOND],
  [["d"], "day", 86_400n * NS_PER_SECOND],
  [["w", "wk"], "week", 604_800n * NS_PER_SECOND],
];
const MAX_AMOUNT_DIGITS = 18;

/** Nanoseconds, from Go's `1h30m`, or from any text with amounts in it such as `3 days`. */
export function parseLooseDuration(text: string): bigint | undefined {
  const exactMs = parseDurationMs(text);
  if (exactMs !== undefined) return BigInt(Math.round(exactMs * 1e6));
  let total: bigint | undefined;
  for (const [, amount = "", word = ""] of text.matchAll(/(\d+)\s*([A-Za-zµ]*)/g)) {
    if (amount.length > MAX_AMOUNT_DIGITS) return undefined;
    const name = word.toLowerCase();
    const unit = UNITS.find(([short, long]) => short.includes(name) || name.startsWith(long));
    if (unit !== undefined) total = (total ?? 0n) + BigInt(amount) * unit[2];
  }
  return total;
}
