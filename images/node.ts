import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { run } from "../internal/process/run.ts";
import { renderImageArchive } from "./archive.ts";
import { busyboxFiles } from "./busybox.ts";
import type { TarEntry } from "./tar.ts";

export const NODE_IMAGE = "proa.test/node:24";

/** Busybox and the Node that is running, for tests whose pods must speak TLS, UDP or DNS. */
export async function buildNodeImage(): Promise<Uint8Array> {
  const libraries = (await run("ldd", [process.execPath])).stdout.match(/\/\S+/g) ?? [];
  const copy = async (from: string, path = from.slice(1)): Promise<TarEntry> => {
    return { kind: "file", path, mode: 0o755, content: await readFile(from) };
  };
  const folders = [...new Set(libraries.flatMap(foldersAbove))];
  const files: TarEntry[] = [
    ...(await busyboxFiles()),
    ...folders.map((path): TarEntry => ({ kind: "folder", path: path.slice(1), mode: 0o755 })),
    ...(await Promise.all([copy(process.execPath, "bin/node"), ...libraries.map((path) => copy(path))])),
  ];
  return renderImageArchive({ names: [NODE_IMAGE], files, config: { Entrypoint: ["node"], Env: ["PATH=/bin"] } });
}

function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === "/" ? [] : [...foldersAbove(folder), folder];
}
