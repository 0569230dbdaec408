import { readFile } from "node:fs/promises";
import { messageOf } from "../../errors/inspect.ts";
import { decodeText } from "../../files/text.ts";
import type { Logger } from "../../log/logger.ts";
import { unlessMissing } from "../host/directories.ts";
import { type ImageRecords, listRecords, pinImage, pinnedNames } from "./image-records.ts";
import { fullNameOf, parseImageReference } from "./image-reference.ts";

export function isImageList(path: string): boolean {
  return path.endsWith(".txt");
}

/** One image a line, by its full name. `#` starts a comment. */
export function parseImageList(text: string): { names: string[]; badLines: number[] } {
  const lines = text.split(/\r\n?|\n/).map((line) => line.replace(/#.*/, "").trim());
  const images = lines.map(parseImageReference);
  return {
    names: images.flatMap((image) => (image === undefined ? [] : [fullNameOf(image)])),
    badLines: lines.flatMap((line, index) => (line !== "" && images[index] === undefined ? [index + 1] : [])),
  };
}

/** Pulls the listed images that are missing, and pins them all. Throws, after trying each, if any is still missing. */
export async function pullListedImages(records: ImageRecords, path: string, log: Logger): Promise<void> {
  const { cri, signal } = records;
  const { names, badLines } = parseImageList(decodeText((await unlessMissing(readFile(path))) ?? Buffer.alloc(0)));
  if (badLines.length > 0) log.error("a list has lines that name no image", { list: path, lines: badLines.join(" ") });
  const pinned = pinnedNames(await listRecords(records));
  const failures: string[] = [];
  for (const name of names.filter((name) => !pinned.has(name))) {
    const request = { image: { image: name } };
    try {
      const { image } = await cri.imageStatus(request, { signal });
      if (image === undefined) await cri.pullImage(request, { signal, timeoutMs: Number.POSITIVE_INFINITY });
      await pinImage(records, name);
      log.info("keeping a listed image", { list: path, image: name });
    } catch (error) {
      signal.throwIfAborted();
      failures.push(`${name}: ${messageOf(error)}`);
    }
  }
  if (failures.length > 0) throw new Error(`cannot pull ${failures.join("; ")}`);
}
