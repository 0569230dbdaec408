import { isUtf8 } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { DecodeError } from "../../../api/codec/decode-error.ts";
import { readJson } from "../../../api/codec/json-text.ts";
import { readYamlDocuments } from "../../../api/codec/yaml.ts";
import { isRecord, type JsonObject } from "../../../api/json.ts";
import { parseApiVersion } from "../../../api/object.ts";
import { withAdvice } from "../../../files/slips.ts";
import { decodeText } from "../../../files/text.ts";

export interface ManifestObject {
  group: string;
  version: string;
  kind: string;
  /** It counts only if the kind has namespaces. */
  namespace: string;
  name: string;
  /** Where its document starts. */
  line: number;
  body: JsonObject & { metadata: JsonObject };
}

interface Document {
  line: number;
  lines: string[];
}

const SEPARATOR = /^(?:---|\.\.\.)(?:\s|$)/;
const NO_CONTENT = /^(?:\s*(?:#|$)|%(?:YAML|TAG)\s)/;
const HEAD_KEY = /^["']?(apiVersion|kind|metadata)["']?\s*:(?:\s|$)/;

/** The objects of a YAML or JSON file, with Lists opened. Throws a `DecodeError` that names the line. */
export async function parseManifest(bytes: Uint8Array): Promise<ManifestObject[]> {
  const lines = decodeText(bytes).split(/\r\n|\r|\n/);
  const isUtf16 = (bytes[0] ?? 0) >= 0xfe;
  if (!isUtf16 && !isUtf8(bytes)) {
    const line = lines.findIndex((text) => text.includes("\ufffd")) + 1;
    throw errorAt(line, "this is not UTF-8: save the file in that encoding");
  }
  const found: ManifestObject[][] = [];
  for (const document of splitDocuments(lines)) {
    found.push(objectsIn(parseDocument(document), document.line));
    // A file of definitions can take seconds, and the API server shares this thread.
    await setImmediate();
  }
  return found.flat();
}

function splitDocuments(lines: readonly string[]): Document[] {
  const documents: Document[] = [];
  let open: Document | undefined;
  let lastContent = "";
  for (const [index, written] of lines.entries()) {
    // Files that were joined with cat keep their byte order marks.
    const whole = written.replace(/^\ufeff/, "");
    const isSeparator = SEPARATOR.test(whole);
    const text = isSeparator ? whole.slice(3).trimStart() : whole;
    // JSON objects may follow each other with nothing between, as jq prints them.
    if (isSeparator || (text.startsWith("{") && lastContent.endsWith("}"))) open = undefined;
    if (!NO_CONTENT.test(text)) {
      lastContent = text.trimEnd();
      if (open === undefined) {
        open = { line: index + 1, lines: [] };
        documents.push(open);
      }
    }
    open?.lines.push(text);
  }
  // The line break before a separator ends the last value, which may be a block of text.
  for (const document of documents) if (document !== open) document.lines.push("");
  return documents;
}

function parseDocument({ line, lines }: Document): unknown {
  refuseJoinedObjects({ line, lines });
  const text = lines.join("\n");
  if (/^\s*[{[]/.test(text)) {
    try {
      return readJson(text).value;
    } catch {
      // It may be YAML's flow style. If not, YAML's error is the one with a line.
    }
  }
  try {
    return readYamlDocuments(text).value;
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const [, within = "1", reason = error.message] = /yaml: line (\d+): (.*)/s.exec(error.message) ?? [];
    throw errorAt(line + Number(within) - 1, withAdvice(reason, lines, Number(within)));
  }
}

/** The last of a repeated key holds, as with kubectl. At the top that would drop a whole object, and so delete it. */
function refuseJoinedObjects({ line, lines }: Document): void {
  const seen = new Set<string>();
  for (const [index, text] of lines.entries()) {
    const key = HEAD_KEY.exec(text)?.[1];
    if (key === undefined) continue;
    if (seen.has(key)) throw errorAt(line + index, `${key} is given twice: put a line of --- between two objects`);
    seen.add(key);
  }
}

/** The items of a typed list, such as a PodList, may leave their type to it. */
function objectsIn(value: unknown, line: number, listed: JsonObject = {}): ManifestObject[] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => objectsIn(item, line, listed));
  if (!isRecord(value)) throw errorAt(line, "this is no object: each needs apiVersion, kind and metadata");
  if (Object.keys(value).length === 0) return [];
  const body = { ...listed, ...value };
  const required = (path: string, text: unknown): string => {
    if (typeof text === "string" && text !== "") return text;
    const isAbsent = text === undefined || text === null || text === "";
    throw errorAt(line, isAbsent ? `this object has no ${path}: add it` : `${path} must be text: put it in quotes`);
  };
  const kind = required("kind", body.kind);
  const apiVersion = required("apiVersion", body.apiVersion);
  const metadata = isRecord(body.metadata) ? body.metadata : {};
  if (Object.hasOwn(body, "items") && (kind === "List" || metadata.name === undefined)) {
    const itemKind = /^(.+)List$/.exec(kind)?.[1];
    return objectsIn(body.items, line, itemKind === undefined ? {} : { apiVersion, kind: itemKind });
  }
  const name = required("metadata.name", metadata.name);
  const namespace = required(
    "metadata.namespace",
    metadata.namespace === "" ? "default" : (metadata.namespace ?? "default"),
  );
  return [{ ...parseApiVersion(apiVersion), kind, namespace, name, line, body: { ...body, metadata } }];
}

function errorAt(line: number, problem: string): DecodeError {
  return new DecodeError(`line ${line}: ${problem}`);
}
