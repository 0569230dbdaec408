import { readFile, stat } from "node:fs/promises";
import { DecodeError } from "../../../api/codec/decode-error.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { decodeText } from "../../../files/text.ts";
import { sha256 } from "../definitions.ts";
import { type ManifestObject, parseManifest } from "./parse.ts";
import { findWriters } from "./writers.ts";

/** Why a file is not applied in full. The reason is an Event's. */
export interface Problem {
  reason: "ReadManifestFailed" | "ParseManifestFailed" | "ApplyManifestFailed";
  message: string;
  /** Such as a kind whose definition was written a moment ago. */
  mayPassSoon?: boolean;
}

export interface Content {
  /** Unset if the file could not be read, and so must be tried again. */
  checksum?: string;
  objects: ManifestObject[];
  problem?: Problem;
  /** The text of a file that could not be parsed. */
  brokenText?: string;
  isBeingWritten?: boolean;
}

const MAX_MANIFEST_MIB = 32;

/** Reads the files whose checksum is not the known one. */
export async function readChanged(
  paths: readonly string[],
  knownChecksumOf: (path: string) => string | undefined,
): Promise<Map<string, Content>> {
  const contents = new Map<string, Content>();
  const checksums = new Map<string, string>();
  for (const path of paths) {
    try {
      const checksum = sha256(await readBytes(path));
      if (checksum !== knownChecksumOf(path)) checksums.set(path, checksum);
    } catch (error) {
      contents.set(path, unreadable(messageOf(error)));
    }
  }
  const writers = await findWriters([...checksums.keys()]);
  for (const [path, checksum] of checksums) {
    const writer = writers.get(path);
    // A writer that closed the file before we looked for one has changed it since the first read.
    const bytes = writer === undefined ? await readBytes(path).catch(() => undefined) : undefined;
    const isWhole = bytes !== undefined && sha256(bytes) === checksum;
    contents.set(path, isWhole ? await parse(bytes, checksum) : beingWrittenBy(writer));
  }
  return contents;
}

function beingWrittenBy(pid: number | undefined): Content {
  const writer = pid === undefined ? "something" : `process ${pid}`;
  return { ...unreadable(`${writer} is still writing it`), isBeingWritten: true };
}

async function readBytes(path: string): Promise<Uint8Array> {
  const facts = await stat(path);
  // Reading a pipe would never end.
  if (!facts.isFile()) throw new Error("it is no regular file");
  if (facts.size > MAX_MANIFEST_MIB * 2 ** 20) throw new Error(`it is larger than ${MAX_MANIFEST_MIB} MiB: split it`);
  return await readFile(path);
}

function unreadable(message: string): Content {
  return { objects: [], problem: { reason: "ReadManifestFailed", message, mayPassSoon: true } };
}

async function parse(bytes: Uint8Array, checksum: string): Promise<Content> {
  try {
    const objects = await parseManifest(bytes);
    // It is what a failed download, a full disk or a power cut leaves.
    if (objects.length > 0 || decodeText(bytes).trim() !== "") return { checksum, objects };
    throw new DecodeError("line 1: the file is empty: to delete its objects, leave a comment in it");
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const problem = { reason: "ParseManifestFailed", message: error.message } as const;
    return { checksum, objects: [], problem, brokenText: decodeText(bytes) };
  }
}
