import { parseDurationNanos } from "../../api/duration.ts";
import { parseRfc3339 } from "../../api/time.ts";
import { CelObject, fail, type Value } from "./values.ts";

export const NANOS_PER_SECOND = 10n ** 9n;
const FIRST_SECOND = -62135596800n;
const LAST_SECOND = 253402300799n;

export class Duration extends CelObject {
  readonly typeName = "google.protobuf.Duration";
  readonly size = 1;
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    super();
    if (BigInt.asIntN(64, nanos) !== nanos) fail("integer overflow");
    this.nanos = nanos;
  }

  equals(other: Value): boolean {
    return other instanceof Duration && other.nanos === this.nanos;
  }

  override toString(): string {
    const seconds = Number(this.nanos / NANOS_PER_SECOND) + Number(this.nanos % NANOS_PER_SECOND) / 1e9;
    return `${seconds !== 0 && Math.abs(seconds) < 1e-6 ? seconds.toFixed(9).replace(/0+$/, "") : seconds}s`;
  }
}

export class Timestamp extends CelObject {
  readonly typeName = "google.protobuf.Timestamp";
  readonly size = 1;
  /** Since 1970. */
  readonly nanos: bigint;
  /** `Z` or such as `+01:00`. It shows in the text alone. */
  readonly zone: string;

  constructor(nanos: bigint, zone = "Z") {
    super();
    this.nanos = nanos;
    this.zone = zone;
    if (this.epochSeconds < FIRST_SECOND || this.epochSeconds > LAST_SECOND) fail("timestamp overflow");
  }

  get fractionNanos(): bigint {
    return ((this.nanos % NANOS_PER_SECOND) + NANOS_PER_SECOND) % NANOS_PER_SECOND;
  }

  get epochSeconds(): bigint {
    return (this.nanos - this.fractionNanos) / NANOS_PER_SECOND;
  }

  equals(other: Value): boolean {
    return other instanceof Timestamp && other.nanos === this.nanos;
  }

  override toString(): string {
    const local = new Date((Number(this.epochSeconds) + (offsetSecondsOf(this.zone) ?? 0)) * 1000);
    const fraction = `.${String(this.fractionNanos).padStart(9, "0")}`.replace(/\.?0*$/, "");
    return local.toISOString().slice(0, -5) + fraction + this.zone;
  }
}

/** For a zone written as `+01:00`, `-8:30` or `02:00`. */
export function offsetSecondsOf(zone: string): number | undefined {
  const [, sign, hours, minutes] = /^([+-]?)(\d{1,4}):(\d{1,4})$/.exec(zone) ?? [];
  return hours === undefined ? undefined : (sign === "-" ? -60 : 60) * (Number(hours) * 60 + Number(minutes));
}

export function timestampAt(epochSeconds: bigint): Timestamp {
  return new Timestamp(epochSeconds * NANOS_PER_SECOND);
}

export function parseTimestamp(text: string): Timestamp {
  const { epochSeconds, fraction } = parseRfc3339(text) ?? fail(`${JSON.stringify(text)} is not an RFC 3339 timestamp`);
  const nanos = BigInt(epochSeconds) * NANOS_PER_SECOND + BigInt(fraction.slice(0, 9).padEnd(9, "0"));
  return new Timestamp(nanos, offsetSecondsOf(text.slice(-6)) ? text.slice(-6) : "Z");
}

export function parseDuration(text: string): Duration {
  return new Duration(parseDurationNanos(text) ?? fail(`${JSON.stringify(text)} is not a duration such as "1h30m"`));
}
