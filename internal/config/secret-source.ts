import { readFile } from "node:fs/promises";
import { messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { decodeText } from "../files/text.ts";
import type { Flags } from "./flags.ts";
import { readPath } from "./values.ts";

/** A secret that was given as text or as a file, with the flag that gave it. */
export type SecretSource = { flag: string } & ({ text: string } | { file: string });

export function readSecretSource<Name extends string>(
  flags: Flags<Name>,
  textFlag: Name,
  fileFlag: Name,
): SecretSource | undefined {
  const [text, file] = [flags.texts(textFlag).at(-1), flags.one(fileFlag, readPath)];
  if (text !== undefined && file !== undefined) {
    throw new OperatorError(`--${textFlag} and --${fileFlag} are both set`, { fix: "give one of them" });
  }
  if (file !== undefined) return { flag: `--${fileFlag}`, file };
  return text === undefined ? undefined : { flag: `--${textFlag}`, text };
}

export async function readSecret(source: SecretSource): Promise<string> {
  if ("text" in source) return source.text.trim();
  try {
    return decodeText(await readFile(source.file)).trim();
  } catch (cause) {
    throw new OperatorError(`cannot read ${source.flag} ${source.file}: ${messageOf(cause)}`, {
      fix: "name a file that holds the token",
      cause,
    });
  }
}
