import { formatDurationNanos, parseDurationNanos } from "../duration.ts";
import { goStructJson } from "../go-json.ts";
import { clone, deepFreeze, ExactInteger, fromBigInt, isRecord, toBigInt } from "../json.ts";
import { memoize, SHORT_KEYS } from "../memoize.ts";
import { canonicalQuantity } from "../quantity.ts";
import type { Scalar } from "../schema-table.ts";
import { formatTime, parseRfc3339 } from "../time.ts";
import { readJson } from "./json-text.ts";
import { DELIMITED, FIXED_64, malformed, type Reader, VARINT, type Writer } from "./wire.ts";

/** The scalars that hold a schema, and so need the struct codecs. */
export type SchemaUnion = Extract<Scalar, `JSONSchemaPropsOr${string}`>;

export interface ScalarCodec<T = unknown> {
  /** For an error: "must be …". */
  expected: string;
  zero: T;
  wireType: number;
  /** The canonical form of a JSON value that is not null, or undefined if it has the wrong type. */
  conform(value: unknown): T | undefined;
  /** Writes the content, without its tag and length. */
  write(writer: Writer, value: T): void;
  /** Reads the content. A delimited field has been entered. */
  read(reader: Reader): T;
}

const isInt32 = (value: unknown): value is number => typeof value === "number" && (value | 0) === value;
const toInt32 = (value: number): number => (isInt32(value) ? value : Number(BigInt.asIntN(32, toBigInt(value))));
const isNumber = (value: unknown): value is number => typeof value === "number" || value instanceof ExactInteger;

function textIn(reader: Reader, wanted: number): string | undefined {
  let text: string | undefined;
  reader.eachField((number) => {
    if (number === wanted) text = reader.text();
  });
  return text;
}

const string: ScalarCodec<string> = {
  expected: "a string",
  zero: "",
  wireType: DELIMITED,
  conform: (value) => (typeof value === "string" ? value.toWellFormed() : undefined),
  write: (writer, value) => writer.text(value),
  read: (reader) => reader.text(),
};

const bool: ScalarCodec<boolean> = {
  expected: "true or false",
  zero: false,
  wireType: VARINT,
  conform: (value) => (typeof value === "boolean" ? value : undefined),
  write: (writer, value) => writer.varint(value ? 1 : 0),
  read: (reader) => reader.varint() !== 0,
};

const int64: ScalarCodec<number> = {
  expected: "a 64-bit integer",
  zero: 0,
  wireType: VARINT,
  conform: (value) => (value instanceof ExactInteger || Number.isSafeInteger(value) ? (value as number) : undefined),
  write: (writer, value) => writer.varint(value),
  read: (reader) => reader.varint(),
};

const int32: ScalarCodec<number> = {
  ...int64,
  expected: "a 32-bit integer",
  conform: (value) => (isInt32(value) ? value : undefined),
  read: (reader) => toInt32(reader.varint()),
};

const double: ScalarCodec<number> = {
  expected: "a number",
  zero: 0,
  wireType: FIXED_64,
  conform: (value) => (isNumber(value) && Number.isFinite(Number(value)) ? Number(value) : undefined),
  write: (writer, value) => writer.double(value),
  read: (reader) => reader.double(),
};

const bytes: ScalarCodec<string> = {
  expected: "a string in base64",
  zero: "",
  wireType: DELIMITED,
  conform(value) {
    if (Array.isArray(value) && value.every((byte) => isInt32(byte) && byte >= 0 && byte < 256)) {
      return Buffer.from(value).toString("base64");
    }
    const text = typeof value === "string" ? value.replace(/[\r\n]/g, "") : undefined;
    if (text === undefined || text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) return undefined;
    return Buffer.from(text, "base64").toString("base64");
  },
  write: (writer, value) => writer.bytes(Buffer.from(value, "base64")),
  read: (reader) => reader.text("base64"),
};

// Go's zero time, the year 1, is how it says "unset".
const ZERO_TIME_SECONDS = -62_135_596_800;
const TIME_RANGE_SECONDS = { first: -62_167_219_200, last: 253_402_300_799 };

function timeCodec(withMicros: boolean): ScalarCodec<string | null> {
  const format = (seconds: number, micros: number): string | null | undefined => {
    if (seconds < TIME_RANGE_SECONDS.first || seconds > TIME_RANGE_SECONDS.last) return undefined;
    if (seconds === ZERO_TIME_SECONDS && micros === 0) return null;
    const whole = formatTime(seconds * 1000);
    return withMicros ? `${whole.slice(0, -1)}.${String(micros).padStart(6, "0")}Z` : whole;
  };
  const canonical = memoize((text) => {
    const time = parseRfc3339(text);
    if (time === undefined || (withMicros && time.fraction.length !== 6)) return undefined;
    return format(time.epochSeconds, withMicros ? Number(time.fraction) : 0);
  }, SHORT_KEYS);
  return {
    expected: `a time such as "2030-01-31T12:00:00${withMicros ? ".000000" : ""}Z"`,
    zero: null,
    wireType: DELIMITED,
    conform: (value) => (typeof value === "string" ? canonical(value) : undefined),
    write(writer, value) {
      if (value === null) return;
      writer.varintField(2, withMicros ? Number(value.slice(20, -1)) * 1000 : 0);
      writer.varintField(1, Math.floor(Date.parse(value) / 1000));
    },
    read(reader) {
      if (reader.done) return null;
      const parts = [0, 0, 0];
      reader.eachField(
        () => {},
        (number, value) => {
          if (number <= 2) parts[number] = Number(value);
        },
      );
      const [, seconds = 0, nanos = 0] = parts;
      const time = nanos >= 0 && nanos < 1e9 ? format(seconds, withMicros ? Math.floor(nanos / 1000) : 0) : undefined;
      if (time === undefined) throw malformed("a time is out of range");
      return time;
    },
  };
}

const duration: ScalarCodec<string> = {
  expected: 'a duration such as "1m30s"',
  zero: "0s",
  wireType: DELIMITED,
  conform(value) {
    const nanos = typeof value === "string" ? parseDurationNanos(value) : undefined;
    return nanos === undefined ? undefined : formatDurationNanos(nanos);
  },
  write: (writer, value) => writer.varintField(1, fromBigInt(parseDurationNanos(value) ?? 0n)),
  read(reader) {
    let nanos = 0n;
    reader.eachField(
      () => {},
      (number, value) => {
        if (number === 1) nanos = toBigInt(value);
      },
    );
    return formatDurationNanos(nanos);
  },
};

const quantity: ScalarCodec<string> = {
  expected: "a quantity, such as 2, 100m or 512Mi",
  zero: "0",
  wireType: DELIMITED,
  conform: (value) =>
    typeof value === "string" || isNumber(value) ? canonicalQuantity(String(value).trim()) : undefined,
  write: (writer, value) => writer.textField(1, value),
  read(reader) {
    const canonical = canonicalQuantity(textIn(reader, 1) ?? "0");
    if (canonical === undefined) throw malformed("a quantity cannot be read");
    return canonical;
  },
};

const intOrString: ScalarCodec<number | string> = {
  expected: "a 32-bit integer or a string",
  zero: 0,
  wireType: DELIMITED,
  conform: (value) => int32.conform(value) ?? string.conform(value),
  write(writer, value) {
    const isText = typeof value === "string";
    writer.textField(3, isText ? value : "");
    writer.varintField(2, isText ? 0 : value);
    writer.varintField(1, isText ? 1 : 0);
  },
  read(reader) {
    const parts = { isText: false, integer: 0, text: "" };
    reader.eachField(
      (number) => {
        if (number === 3) parts.text = reader.text();
      },
      (number, value) => {
        if (number === 1) parts.isText = value === 1;
        else if (number === 2) parts.integer = toInt32(value);
      },
    );
    return parts.isText ? parts.text : parts.integer;
  },
};

const freeForm: ScalarCodec = {
  expected: "any JSON value",
  zero: null,
  wireType: DELIMITED,
  conform: clone,
  write(writer, value) {
    // kubectl and upstream compare a ControllerRevision's data byte for byte.
    if (value !== null) writer.textField(1, goStructJson(value));
  },
  read(reader) {
    const text = textIn(reader, 1);
    return text ? readJson(text).value : null;
  },
};

const readFieldSet = memoize((text) => deepFreeze(readJson(text).value), {
  totalLength: 128 * 1024,
  keyLength: 16 * 1024,
});
const fieldSetTexts = new WeakMap<object, string>();

/** They are half of a typical object, the same in all objects of one origin, and never changed: so they are shared. */
const fieldSet: ScalarCodec = {
  ...freeForm,
  conform: (value) => (Object.isFrozen(value) ? value : clone(value)),
  write(writer, value) {
    if (!isRecord(value) || !Object.isFrozen(value)) return freeForm.write(writer, value);
    const text = fieldSetTexts.get(value) ?? goStructJson(value);
    fieldSetTexts.set(value, text);
    writer.textField(1, text);
  },
  read(reader) {
    const text = textIn(reader, 1);
    return text ? readFieldSet(text) : null;
  },
};

const stringList: ScalarCodec<string[] | null> = {
  expected: "a list of strings",
  zero: null,
  wireType: DELIMITED,
  conform: (value) =>
    Array.isArray(value) && value.every((item) => typeof item === "string") ? [...value] : undefined,
  write(writer, value) {
    for (const item of (value ?? []).toReversed()) writer.textField(1, item);
  },
  read(reader) {
    const items: string[] = [];
    reader.eachField((number) => {
      if (number === 1) items.push(reader.text());
    });
    return items;
  },
};

const CODECS: Record<Exclude<Scalar, SchemaUnion>, ScalarCodec> = {
  string,
  bool,
  int32,
  int64,
  double,
  bytes,
  Time: timeCodec(false),
  MicroTime: timeCodec(true),
  Duration: duration,
  Quantity: quantity,
  IntOrString: intOrString,
  RawExtension: freeForm,
  FieldsV1: fieldSet,
  JSON: freeForm,
  StringList: stringList,
};

/** Undefined for a struct and for a `SchemaUnion`. */
export function scalarCodec(scalar: Scalar | undefined): ScalarCodec | undefined {
  return scalar === undefined ? undefined : (CODECS as Partial<Record<Scalar, ScalarCodec>>)[scalar];
}
