import {
  boolYaml11Tag,
  CORE_SCHEMA,
  DUMP_SCHEMA,
  defineScalarTag,
  dump,
  mapTag,
  mergeTag,
  NOT_RESOLVED,
  YAMLException,
} from "js-yaml";
import { loadYaml } from "../../files/yaml.ts";
import { compareBytes, ExactInteger, fromBigInt, isRecord, setOwn } from "../json.ts";
import { DecodeError, MAX_NESTING, type Parsed, tooDeepError } from "./decode-error.ts";

/** What aliases may add to a document, counting one for each value and for each character of a string. */
export const MAX_ALIAS_EXPANSION = 3 * 1024 * 1024;

/** Reads the first document of a text as upstream does: by YAML 1.1, where `yes` is true and `0644` is octal. */
export function readYaml(text: string): Parsed {
  const complaints: string[] = [];
  const [document = null] = loadDocuments(text, complaints).filter((value) => value !== null);
  return { value: expand(document, { left: text.length * 2 + MAX_ALIAS_EXPANSION }, 0), complaints };
}

/** The same for every document that is not empty. */
export function readYamlDocuments(text: string): Parsed & { value: unknown[] } {
  const complaints: string[] = [];
  const documents = loadDocuments(text, complaints).filter((value) => value !== null);
  return { value: expand(documents, { left: text.length * 2 + MAX_ALIAS_EXPANSION }, 0) as unknown[], complaints };
}

export function writeYaml(value: unknown): string {
  const schema = DUMP_SCHEMA.withTags(exactIntegerTag, numberLikeTag);
  return dump(value, {
    schema,
    noRefs: true,
    skipInvalid: true,
    sortKeys: compareBytes,
    lineWidth: -1,
    seqNoIndent: true,
  });
}

function loadDocuments(text: string, complaints: string[]): unknown[] {
  // The parser's error does not name a repeated key, which is the last one that it asked about.
  let lastKey: unknown;
  const keyNotingTag: typeof mapTag = {
    ...mapTag,
    has(map, key) {
      lastKey = key;
      return mapTag.has(map, key);
    },
  };
  const scalarTags = [boolYaml11Tag, mergeTag, integerTag, floatTag, binaryTag, timestampTag];
  const schema = CORE_SCHEMA.withTags(keyNotingTag, ...scalarTags);
  try {
    // With `json`, the last of a repeated key holds.
    return loadYaml(text, { schema, maxDepth: MAX_NESTING, json: complaints.length > 0 });
  } catch (cause) {
    if (!(cause instanceof YAMLException)) throw cause;
    const where = cause.mark === undefined ? "" : `line ${cause.mark.line + 1}: `;
    if (!cause.reason.includes("duplicated mapping key") || complaints.length > 0) {
      throw new DecodeError(`error converting YAML to JSON: yaml: ${where}${cause.reason}`, { cause });
    }
    complaints.push(`yaml: ${where}key ${JSON.stringify(lastKey)} already set in map`);
    return loadDocuments(text, complaints);
  }
}

// The parser shares one value between an anchor and its aliases, so a small text can stand for a huge tree.
function expand(value: unknown, budget: { left: number }, depth: number): unknown {
  budget.left -= typeof value === "string" ? value.length + 1 : 1;
  if (budget.left < 0) throw new DecodeError("yaml: document contains excessive aliasing");
  if (depth > MAX_NESTING) throw tooDeepError();
  if (typeof value === "number" && !Number.isFinite(value)) throw new DecodeError(`yaml: JSON has no ${value}`);
  if (Array.isArray(value)) return value.map((item) => expand(item, budget, depth + 1));
  if (!isRecord(value)) return value;
  const copy = {};
  for (const [key, item] of Object.entries(value)) {
    budget.left -= key.length;
    setOwn(copy, key, expand(item, budget, depth + 1));
  }
  return copy;
}

const INTEGER = /^([+-]?)(?:(0[xX][\da-fA-F]{1,16}|0[bB][01]{1,64}|[1-9]\d{0,18}|0)|0[oO]?([0-7]{1,22}))$/;
const FLOAT = /^[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][+-]?\d+)?$/;
const NOT_FINITE = /^(?:([+-]?)\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

function withoutUnderscores(source: string): string {
  return /^[\d+-]/.test(source) ? source.replaceAll("_", "") : source;
}

const integerTag = defineScalarTag("tag:yaml.org,2002:int", {
  implicit: true,
  identify: () => false,
  resolve(source) {
    const [matched, sign, digits, octal] = INTEGER.exec(withoutUnderscores(source)) ?? [];
    if (matched === undefined) return NOT_RESOLVED;
    const value = BigInt(digits ?? `0o${octal}`) * (sign === "-" ? -1n : 1n);
    return BigInt.asIntN(64, value) === value ? fromBigInt(value) : Number(value);
  },
});

const floatTag = defineScalarTag("tag:yaml.org,2002:float", {
  implicit: true,
  identify: () => false,
  resolve(source) {
    if (NOT_FINITE.test(source)) return Number(source.replace(/\.inf/i, "Infinity"));
    const text = withoutUnderscores(source);
    return FLOAT.test(text) && Number.isFinite(Number(text)) ? Number(text) : NOT_RESOLVED;
  },
});

const binaryTag = defineScalarTag("tag:yaml.org,2002:binary", {
  identify: () => false,
  resolve: (source) => Buffer.from(source, "base64").toString("utf8"),
});

const timestampTag = defineScalarTag("tag:yaml.org,2002:timestamp", {
  identify: () => false,
  resolve: (source) => source,
});

const exactIntegerTag = defineScalarTag("tag:yaml.org,2002:int", {
  ...integerTag,
  identify: (value: unknown) => value instanceof ExactInteger || Number.isSafeInteger(value),
  represent: String,
});

// Has a string quoted if any reader would take it for a number: Go reads `0_8` as one, and Python `1:30`.
const numberLikeTag = defineScalarTag("!number-like", {
  implicit: true,
  identify: () => false,
  resolve: (source) =>
    FLOAT.test(withoutUnderscores(source)) || /^[+-]?\d[\d_]*(:[0-5]?\d)+$/.test(source) ? 0 : NOT_RESOLVED,
});
