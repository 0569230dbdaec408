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
