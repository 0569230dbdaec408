import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { isRecord, own } from "../api/json.ts";
import { hasCode, messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import type { Flag } from "./server-flags.ts";

type Values = Record<string, string[]>;

const DEFAULT_PATH = "/etc/proa/config.yaml";
const MAX_FILE_BYTES = 1024 * 1024;

/** Fills in the flags that were not given, from the configuration file and then the drop-ins in the folder beside it. */
export async function withConfigFiles(given: Values, flags: Record<string, Flag>): Promise<Values> {
  const named = given.config?.at(-1);
  const path = named ?? DEFAULT_PATH;
  const files = [path, ...(await listDropIns(`${path}.d`))];
  const values: Values = {};
  for (const file of files) {
    const text = await readText(file, { mayBeAbsent: named === undefined || files.length > 1 });
    if (text === undefined) continue;
    for (const [key, value] of await entriesOf(file, text)) {
      const name = key.replace(/\+$/, "");
      const texts = textsOf(file, name, value, name === "config" ? undefined : own(flags, name));
      values[name] = key === name ? texts : [...(values[name] ?? []), ...texts];
    }
  }
  return { ...values, ...Object.fromEntries(Object.entries(given).filter(([, texts]) => texts.length > 0)) };
}

async function listDropIns(folder: string): Promise<string[]> {
  try {
    const names = (await readdir(folder)).filter((name) => /\.ya?ml$/i.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch (cause) {
    if (hasCode(cause, "ENOENT", "ENOTDIR")) return [];
    throw unreadable(folder, cause);
  }
}

async function readText(file: string, { mayBeAbsent }: { mayBeAbsent: boolean }): Promise<string | undefined> {
  try {
    const bytes = await readFile(file);
    if (bytes.length > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
    return new TextDecoder(encoding).decode(bytes);
  } catch (cause) {
    if (mayBeAbsent && hasCode(cause, "ENOENT")) return undefined;
    throw unreadable(file, cause);
  }
}

/** Every scalar is read as text, so that `0644` and `no` mean what they do after a flag. */
async function entriesOf(file: string, text: string): Promise<[string, unknown][]> {
  const { FAILSAFE_SCHEMA, loadAll } = await import("js-yaml");
  let documents: unknown[];
  try {
    documents = loadAll(text, { schema: FAILSAFE_SCHEMA }).filter((document) => document);
  } catch (cause) {
    throw new OperatorError(`${file} is not valid YAML: ${messageOf(cause)}`, { fix: "correct that line", cause });
  }
  if (documents.every(isRecord)) return documents.flatMap(Object.entries);
  throw new OperatorError(`${file} does not hold settings`, { fix: 'write one to a line, as in "node-name: edge-1"' });
}

function textsOf(file: string, name: string, value: unknown, flag: Flag | undefined): string[] {
  if (flag === undefined) {
    throw new OperatorError(`${file} has the key ${JSON.stringify(name)}, which is no setting of proa's`, {
      fix: 'correct or remove it: the keys are the flags in "proa server --help", without their dashes',
    });
  }
  const texts = (Array.isArray(value) && flag.repeatable ? value : [value]).filter(
    (text) => text !== "" && text !== null,
  );
  if (texts.every((text) => typeof text === "string")) return texts;
  throw new OperatorError(`${file} has a value for ${name} that cannot be used`, {
    fix: flag.repeatable ? "give one value, or a list of them" : "give one value",
  });
}

function unreadable(path: string, cause: unknown): OperatorError {
  return new OperatorError(`cannot read the configuration in ${path}: ${messageOf(cause)}`, {
    fix: "correct it, or name another file with --config",
    cause,
  });
}
