import { compareBytes } from "../../api/json.ts";
import type { Checked, CheckedOf } from "../check/checker.ts";
import { childrenOf } from "../syntax/tree.ts";
import { CelList, CelMap } from "../values/collections.ts";
import { checkDeadline } from "../values/deadline.ts";
import { Duration, Timestamp } from "../values/time.ts";
import { Boxed, fail, typeNameOf, Uint, type Value } from "../values/values.ts";
import { decodeUtf8, formatDouble } from "./conversions.ts";
import { checkTextLength } from "./operators.ts";

const CLAUSE = /%(?:%|(?:\.(\d*))?(.?))/gs;
const MAX_PRECISION = 100;
const WHOLE = ["int", "uint"];
const TIMES = ["google.protobuf.Duration", "google.protobuf.Timestamp"];
const ACCEPTED_TYPES = new Map([
  ["s", [...WHOLE, ...TIMES, "bool", "bytes", "double", "list", "map", "null_type", "string", "type"]],
  ["d", WHOLE],
  ["o", WHOLE],
  ["b", [...WHOLE, "bool"]],
  ["x", [...WHOLE, "string", "bytes"]],
  ["X", [...WHOLE, "string", "bytes"]],
  ["f", ["double", "string"]],
  ["e", ["double", "string"]],
]);
const RADIXES: Record<string, number> = { b: 2, o: 8, d: 10, x: 16 };

/** `"%s has %d".format([name, count])`, as the second version of CEL's string library has it. */
export function format(template: string, args: CelList): string {
  let length = 0;
  return fillIn(template, args.size, (index, verb, precision) => {
    checkAccepted(verb, typeNameOf(args.at(index)));
    const text = formatClause(args.at(index), verb, precision);
    length += text.length;
    checkTextLength(length);
    return text;
  });
}

/** Checks a constant template against the types of a list that is written out. */
export function checkFormat(template: string, { items }: CheckedOf<"list">): void {
  let used = 0;
  fillIn(template, items.length, (index, verb) => {
    checkWritten(verb, items[index]?.value);
    used++;
    return "";
  });
  if (used < items.length) fail(`too many arguments supplied to string.format (expected ${used}, got ${items.length})`);
}

function checkWritten(verb: string, node: Checked | undefined): void {
  if (node === undefined || node.type.kind === "dyn") return;
  checkAccepted(verb, node.type.name);
  if (node.kind === "list" || node.kind === "map") for (const child of childrenOf(node)) checkWritten("s", child);
}

function fillIn(template: string, count: number, fill: (index: number, verb: string, precision: number) => string) {
  let index = 0;
  return template.replace(CLAUSE, (clause, precision: string | undefined, verb: string) => {
    if (clause === "%%") return "%";
    if (precision === "" || !ACCEPTED_TYPES.has(verb)) fail(`could not parse formatting clause "${clause}"`);
    if (index >= count) fail(`index ${index} out of range`);
    return fill(index++, verb, Number(precision ?? 6));
  });
}

function checkAccepted(verb: string, typeName: string): void {
  if (!ACCEPTED_TYPES.get(verb)?.includes(typeName))
    fail(`error during formatting: %${verb} cannot show a ${typeName}`);
}

function formatClause(value: Value, verb: string, precision: number): string {
  if (verb === "s") return plain(value);
  if (verb === "X") return formatClause(value, "x", precision).toUpperCase();
  if (verb === "f") return localized(value, verb, precision);
  // Upstream takes the precision of %e for a width.
  if (verb === "e") return localized(value, verb, precision).padStart(precision);
  if (typeof value === "string" || value instanceof Uint8Array) return Buffer.from(value).toString("hex");
  return (value instanceof Uint ? value.value : BigInt(value as bigint | boolean)).toString(RADIXES[verb]);
}

/** Upstream prints these two for American readers: with commas, `∞`, and a raised exponent. */
function localized(value: Value, verb: "f" | "e", precision: number): string {
  if (typeof value === "string" && !["NaN", "Infinity", "-Infinity"].includes(value)) checkAccepted(verb, "text");
  if (precision > MAX_PRECISION) fail(`the precision may be at most ${MAX_PRECISION}`);
  const number = Number(value);
  if (!Number.isFinite(number)) return Number.isNaN(number) ? "NaN" : number > 0 ? "∞" : "-∞";
  if (verb === "f") {
    const [whole = "", ...fraction] = fixed(number || 0, precision).split(".");
    return [whole.replace(/\B(?=(\d{3})+$)/g, ","), ...fraction].join(".");
  }
  const [mantissa, exponent = ""] = number.toExponential(6).split("e");
  const raised = Array.from(exponent.slice(1).padStart(2, "0"), (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]).join("");
  return `${mantissa}×10${exponent.startsWith("-") ? "⁻" : ""}${raised}`;
}

/** As `toFixed`, but an exact tie goes to the even digit, and a large number has no exponent. */
function fixed(number: number, precision: number): string {
  if (Object.is(number, -0)) return `-${fixed(0, precision)}`;
  if (Math.abs(number) >= 1e21) return `${BigInt(number)}${(0).toFixed(precision).slice(1)}`;
  const tie = /^(.*[02468])\.?50*$/.exec(number.toFixed(MAX_PRECISION))?.[1];
  return tie !== undefined && (tie.split(".")[1]?.length ?? 0) === precision ? tie : number.toFixed(precision);
}

function plain(value: Value): string {
  if (value instanceof CelList) return `[${joined(value, nested).join(", ")}]`;
  if (value instanceof CelMap) {
    const entries = joined(value.keys(), (key) => `${nestedKey(key)}:${nested(value.get(key) ?? null)}`);
    return `{${entries.sort(compareBytes).join(", ")}}`;
  }
  checkAccepted("s", typeNameOf(value));
  if (value instanceof Uint8Array) return decodeUtf8(value);
  if (typeof value === "number") return formatDouble(value);
  return String(value instanceof Uint ? value.value : value instanceof Boxed ? value.content : value);
}

function joined(items: Iterable<Value>, show: (item: Value) => string): string[] {
  let length = 0;
  return Array.from(items, (item) => {
    const text = show(item);
    length += text.length;
    checkTextLength(length);
    return text;
  });
}

function goQuoted(text: string): string {
  const escaped = escapeCommon(text).replace(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return `\\${letter}${code.toString(16).padStart(width, "0")}`;
  });
  return `"${escaped}"`;
}

const ESCAPED = '\x07\b\f\n\r\t\v\\"';

/** Escapes what has a one-letter escape. */
export function escapeCommon(text: string): string {
  return Array.from(text, (it) => (ESCAPED.includes(it) ? `\\${'abfnrtv\\"'[ESCAPED.indexOf(it)]}` : it)).join("");
}

function nestedKey(key: Value): string {
  const isAllowed = [...WHOLE, "bool", "string"].includes(typeNameOf(key));
  return isAllowed ? nested(key) : fail(`error during formatting: a map's key cannot be a ${typeNameOf(key)}`);
}

/** Inside a list or map, a value looks as it would in an expression. */
function nested(value: Value): string {
  checkDeadline();
  if (typeof value === "string") return goQuoted(value);
  if (typeof value === "number") return Number.isFinite(value) ? fixed(value, 6) : `"${formatDouble(value)}"`;
  if (value instanceof Uint8Array) return `b${goQuoted(decodeUtf8(value))}`;
  if (value instanceof Timestamp) return `timestamp("${value}")`;
  return value instanceof Duration ? `duration("${value}")` : plain(value);
}
