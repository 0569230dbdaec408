/** The API's timestamps: RFC 3339 in UTC, to the second (`Time`) or the microsecond (`MicroTime`). */

// The same few seconds are asked for again and again.
const SLOTS = 64;
const recent = new Array<{ seconds: number; text: string } | undefined>(SLOTS);

export function formatTime(epochMs: number): string {
  const seconds = Math.floor(epochMs / 1000);
  const slot = seconds & (SLOTS - 1);
  const known = recent[slot];
  if (known?.seconds === seconds) return known.text;
  const text = new Date(epochMs).toISOString().replace(/\.\d+/, "");
  recent[slot] = { seconds, text };
  return text;
}

export function formatMicroTime(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, -1)}000Z`;
}

/** Milliseconds since 1970 for a timestamp that the API served, or undefined where it is unset. */
export function timeMs(time: string): number;
export function timeMs(time: string | null | undefined): number | undefined;
export function timeMs(time: string | null | undefined): number | undefined {
  return time ? Date.parse(time) : undefined;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/;

/** Reads a client's timestamp as strictly as Go does. `fraction` is the digits after the seconds. */
export function parseRfc3339(text: string): { epochSeconds: number; fraction: string } | undefined {
  const [, local, fraction = "", zone] = RFC_3339.exec(text) ?? [];
  if (local === undefined) return undefined;
  const epochMs = Date.parse(local + zone);
  // Date.parse rolls the 30th of February over into March.
  if (Number.isNaN(epochMs) || formatTime(Date.parse(`${local}Z`)) !== `${local}Z`) return undefined;
  return { epochSeconds: epochMs / 1000, fraction };
}
