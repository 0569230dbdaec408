import { readJson } from "../api/codec/json-text.ts";
import { isRecord, own } from "../api/json.ts";
import { messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { explainYamlError } from "../files/slips.ts";
import { readSettingsText } from "./settings-file.ts";

/** The files of upstream's that say who may do what. A field that is not known is refused: it may be a typo in a guard. */

export type Shape = "string" | "boolean" | "any" | readonly [Shape] | { readonly [field: string]: Shape };

/** Any field may be absent. */
export type Shaped<S> = S extends "string"
  ? string
  : S extends "boolean"
    ? boolean
    : S extends "any"
      ? unknown
      : S extends readonly [infer Item]
        ? Shaped<Item>[]
        : { [Field in keyof S]?: Shaped<S[Field]> };

export interface DocumentKind<S extends Shape> {
  kind: string;
  apiVersions: readonly string[];
  /** Without `apiVersion` and `kind`. */
  shape: S;
}

/** What is wrong at one place of a document. It never quotes a value that could be a secret. */
export class DocumentFault extends Error {
  constructor(place: string, problem: string) {
    super(`${place} ${problem}`);
  }
}

/** Reads a YAML or JSON file and makes something of it. `interpret` throws a `DocumentFault` for what it cannot take. */
export async function readDocument<const S extends Shape, T>(
  { path, flag }: { path: string; flag: string },
  kind: DocumentKind<S>,
  interpret: (document: Shaped<S>) => T | Promise<T>,
): Promise<T> {
  const text = (await readSettingsText(path, { flag, mayBeAbsent: false })) ?? "";
  try {
    return await interpret(checkDocument(await parse(text), kind));
  } catch (cause) {
    if (!(cause instanceof DocumentFault)) throw cause;
    throw new OperatorError(`cannot use ${path}: ${cause.message}`, {
      fix: `correct it: ${flag} takes a ${kind.kind} of ${kind.apiVersions[0]}`,
    });
  }
}

export function checkDocument<const S extends Shape>(value: unknown, expected: DocumentKind<S>): Shaped<S> {
  if (!isRecord(value)) throw new DocumentFault("the document", "is empty, or has no fields");
  const { kind, apiVersion, ...rest } = value;
  if (kind !== expected.kind) throw new DocumentFault("kind", `must be ${expected.kind}`);
  if (!expected.apiVersions.some((known) => known === apiVersion)) {
    throw new DocumentFault("apiVersion", `must be ${expected.apiVersions.join(" or ")}`);
  }
  return checkShape(rest, expected.shape, "") as Shaped<S>;
}

/** The value, if it is one of these. */
export function oneOf<const T extends string>(place: string, value: string | undefined, allowed: readonly T[]): T {
  const found = allowed.find((it) => it === value);
  if (found === undefined) throw new DocumentFault(place, `must be one of ${allowed.join(", ")}`);
  return found;
}

export function required<T>(place: string, value: T | undefined): T {
  if (value && !(Array.isArray(value) && value.length === 0)) return value;
  throw new DocumentFault(place, "is required");
}

/** JSON in which no key is repeated: the last would hold, and drop a rule or a key without a word. */
export function parseWithoutRepeats(json: string): unknown {
  const { value, complaints } = readJson(json);
  if (complaints.length > 0) throw new DocumentFault("it", `has a ${complaints[0]}`);
  return value;
}

async function parse(text: string): Promise<unknown> {
  try {
    // proa's own file is JSON, and every start reads it: that needs no YAML parser loaded.
    return parseWithoutRepeats(text);
  } catch (fault) {
    if (fault instanceof DocumentFault) throw fault;
    const { readYamlDocuments } = await import("../api/codec/yaml.ts");
    try {
      const { value, complaints } = readYamlDocuments(text);
      if (complaints.length > 0) throw new Error(complaints[0]);
      if (value.length > 1) throw new Error("it holds more than one document");
      return value[0];
    } catch (error) {
      throw new DocumentFault("the file", `cannot be read: ${explainYamlError(messageOf(error), text)}`);
    }
  }
}

function checkShape(value: unknown, shape: Shape, place: string): unknown {
  if (shape === "any") return value;
  if (typeof shape === "string") {
    if (typeof value === shape) return value;
    throw new DocumentFault(place, shape === "string" ? "must be text: put it in quotes" : "must be true or false");
  }
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) throw new DocumentFault(place, "must be a list");
    return value.map((item, index) => checkShape(item, shape[0], `${place}[${index}]`));
  }
  if (!isRecord(value)) throw new DocumentFault(place, 'must have fields, as "name: value" with a plain space');
  const fields = Object.entries(value).map(([name, item]) => {
    const [inner, at] = [own(shape as Record<string, Shape>, name), place === "" ? name : `${place}.${name}`];
    if (inner === undefined) throw new DocumentFault(at, `is not supported: it takes ${Object.keys(shape).join(", ")}`);
    return [name, item === null ? undefined : checkShape(item, inner, at)];
  });
  return Object.fromEntries(fields);
}
