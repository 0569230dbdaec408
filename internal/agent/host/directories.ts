import { readdir } from "node:fs/promises";
import { hasCode } from "../../errors/inspect.ts";

/** The names in a directory, and none if it is missing. */
export async function listNames(directory: string): Promise<string[]> {
  return (await unlessMissing(readdir(directory))) ?? [];
}

export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
