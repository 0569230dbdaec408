const UNIT_NANOS = new Map(Object.entries({ ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 }));
const MAX_DIGITS = 19;

/** Reads a duration as Go writes it, such as `1h30m` or `-1.5s`. Undefined if it is none. */
export function parseDurationNanos(text: string): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0n;
  const term = /(\d*)(?:\.(\d*))?([^\d.]*)/y;
  let total = 0n;
  do {
    const [, digits = "", fraction = "", unit = ""] = term.exec(unsigned) ?? [];
    const [whole, decimals] = [digits.replace(/^0+/, ""), fraction.slice(0, MAX_DIGITS)];
    const scale = UNIT_NANOS.get(unit);
    if (scale === undefined || digits + decimals === "" || whole.length > MAX_DIGITS) return undefined;
    total += (BigInt(whole + decimals) * BigInt(scale)) / 10n ** BigInt(decimals.length);
  } while (term.lastIndex < unsigned.length);
  const nanos = text.startsWith("-") ? -total : total;
  return BigInt.asIntN(64, nanos) === nanos ? nanos : undefined;
}

export function parseDurationMs(text: string): number | undefined {
  const nanos = parseDurationNanos(text);
  return nanos === undefined ? undefined : Number(nanos) / 1e6;
}

/** As Go writes it: `1h0m0s`, `1.5s`, `250ms`. */
export function formatDurationNanos(nanos: bigint): string {
  if (nanos < 0n) return `-${formatDurationNanos(-nanos)}`;
  if (nanos === 0n) return "0s";
  if (nanos < 1000n) return `${nanos}ns`;
  if (nanos < 1_000_000_000n) return nanos < 1_000_000n ? `${Number(nanos) / 1e3}µs` : `${Number(nanos) / 1e6}ms`;
  const minutes = nanos / 60_000_000_000n;
  const seconds = (Number(nanos % 60_000_000_000n) / 1e9).toFixed(9).replace(/\.?0+$/, "");
  return `${minutes >= 60n ? `${minutes / 60n}h` : ""}${minutes > 0n ? `${minutes % 60n}m` : ""}${seconds}s`;
}

export function formatDurationMs(milliseconds: number): string {
  return formatDurationNanos(BigInt(Math.round(milliseconds * 1e6)));
}
