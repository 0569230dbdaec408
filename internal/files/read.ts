import { readFile } from "node:fs/promises";
import { hasCode } from "../errors/inspect.ts";

/** A file's text, or undefined if there is no such file. Any other failure is thrown. */
export async function readTextIfPresent(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
