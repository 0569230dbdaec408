import type { KubeObject } from "../../../api/object.ts";
import { timeMs } from "../../../api/time.ts";
import type { Column } from "../../apiserver/registry/strategy.ts";

export const nameColumn: Column<KubeObject> = {
  name: "Name",
  format: "name",
  description: "The object's name.",
  cell: ({ metadata }) => metadata.name,
};

export const ageColumn: Column<KubeObject> = {
  name: "Age",
  description: "The time since it was created.",
  cell: ({ metadata }, nowMs) => since(metadata.creationTimestamp, nowMs),
};

export const createdAtColumn: Column<KubeObject> = {
  name: "Created At",
  type: "date",
  description: "When it was created.",
  cell: ({ metadata }) => metadata.creationTimestamp,
};

export function orNone(text: string | undefined | null): string {
  return text || "<none>";
}

export function since(time: string | undefined | null, nowMs: number): string {
  return time ? humanDuration(nowMs - timeMs(time)) : "<unknown>";
}

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const YEAR = 365 * DAY;
const UNIT_SECONDS = { s: 1, m: MINUTE, h: HOUR, d: DAY, y: YEAR };
type Unit = keyof typeof UNIT_SECONDS;

// Below each bound, these units show. The second is left out when it is zero.
const PRECISION: [belowSeconds: number, major: Unit, minor?: Unit][] = [
  [2 * MINUTE, "s"],
  [10 * MINUTE, "m", "s"],
  [3 * HOUR, "m"],
  [8 * HOUR, "h", "m"],
  [2 * DAY, "h"],
  [8 * DAY, "d", "h"],
  [2 * YEAR, "d"],
  [8 * YEAR, "y", "d"],
];

/** Two or three significant figures, as kubectl's users know them: `95s`, `5m10s`, `3d4h`. */
export function humanDuration(durationMs: number): string {
  const signedSeconds = Math.trunc(durationMs / 1000);
  if (signedSeconds < -1) return "<invalid>";
  const seconds = Math.max(0, signedSeconds);
  const [, major, minor] = PRECISION.find(([bound]) => seconds < bound) ?? [Infinity, "y"];
  const rest = minor === undefined ? 0 : Math.floor((seconds % UNIT_SECONDS[major]) / UNIT_SECONDS[minor]);
  return `${Math.floor(seconds / UNIT_SECONDS[major])}${major}${rest > 0 ? `${rest}${minor}` : ""}`;
}
