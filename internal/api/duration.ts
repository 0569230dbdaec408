const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const MAX_DURATION_MS = 2 ** 63 / 1e6;

/** Reads a duration as Go writes it, such as `1h30m` or `-1.5s`. Undefined if it is none. */
export function parseDurationMs(text: string): number | undefined {
  const unsigned = text.replace(/^[-+]/, "");
  const terms = [...unsigned.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|[uµμm]s|[smh])/gy)];
  const totalMs = terms.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  const isWhole = unsigned === "0" || (terms.length > 0 && terms.map(([term]) => term).join("") === unsigned);
  if (!isWhole || totalMs >= MAX_DURATION_MS) return undefined;
  return text.startsWith("-") ? -totalMs : totalMs;
}
