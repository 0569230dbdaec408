import { readFile } from "node:fs/promises";
import { isRecord } from "../api/json.ts";
import { hasCode, messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { withAdvice } from "../files/slips.ts";
import { decodeText } from "../files/text.ts";

export interface SettingsFileOptions {
  mayBeAbsent: boolean;
  /** The flag that names the file. */
  flag: string;
  /** A line of such a file. */
  example: string;
}

const MAX_FILE_BYTES = 1024 * 1024;

/**
 * The keys and values of a YAML file that an operator wrote, in order and across its documents. Every scalar is text,
 * so that `0644` and `no` mean what they do after a flag. Only a bare `null` or `~` is no value.
 */
export async function readSettingsFile(file: string, options: SettingsFileOptions): Promise<[string, unknown][]> {
  const text = await readSettingsText(file, options);
  if (text === undefined) return [];
  const { FAILSAFE_SCHEMA, mergeTag, nullCoreTag, YAMLException } = await import("js-yaml");
  const { loadYaml } = await import("../files/yaml.ts");
  let documents: unknown[];
  try {
    documents = loadYaml(text, { schema: FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag) }).filter(
      (document) => document,
    );
  } catch (cause) {
    // The library's message quotes the lines around the fault, which may hold a password.
    const line = cause instanceof YAMLException ? (cause.mark?.line ?? 0) + 1 : 0;
    const reason = cause instanceof YAMLException ? `${cause.reason} on line ${line}` : messageOf(cause);
    const why = withAdvice(reason, text.split(/\r\n?|\n/), line);
    throw new OperatorError(`${file} is not valid YAML: ${why}`, { fix: pastingFaultIn(text) ?? "correct that line" });
  }
  if (documents.every(isRecord)) return documents.flatMap(Object.entries);
  throw new OperatorError(`${file} does not hold settings`, {
    fix: pastingFaultIn(text) ?? `write one to a line, as in "${options.example}"`,
  });
}

/** What copying from a web page leaves, and the parser reports on another line or in other words. */
const PASTING_FAULTS = [
  { pattern: /^[^#"']*\u00a0/, fix: "replace the no-break space with a plain one" },
  { pattern: /^ *\t\s*[^\s#]/, fix: "indent with spaces, not tabs," },
  { pattern: /^```/, fix: "remove the Markdown fence" },
];

function pastingFaultIn(text: string): string | undefined {
  for (const [index, line] of text.split("\n").entries()) {
    const fault = PASTING_FAULTS.find(({ pattern }) => pattern.test(line.slice(0, 500)));
    if (fault !== undefined) return `${fault.fix} on line ${index + 1}`;
  }
  return undefined;
}

export function unreadableSettings(path: string, flag: string, cause: unknown): OperatorError {
  return new OperatorError(`cannot read the configuration in ${path}: ${messageOf(cause)}`, {
    fix: `correct it, or name another file with ${flag}`,
    cause,
  });
}

export async function readSettingsText(
  file: string,
  { mayBeAbsent, flag }: Omit<SettingsFileOptions, "example">,
): Promise<string | undefined> {
  try {
    const bytes = await readFile(file);
    if (bytes.length > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    return decodeText(bytes);
  } catch (cause) {
    if (mayBeAbsent && hasCode(cause, "ENOENT")) return undefined;
    throw unreadableSettings(file, flag, cause);
  }
}
