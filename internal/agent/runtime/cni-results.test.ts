import { mkdtempDisposable, readdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { removeTornCniResults } from "./cni-results.ts";

test("results that a power cut has torn are removed, and whole ones stay", async () => {
  await using folder = await mkdtempDisposable(join(tmpdir(), "proa-cni-"));
  const files = { empty: "", zeros: "\0\0\0", cut: '{"kind":', whole: '{"kind":"cniCacheV1"}' };
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder.path, name), text);
  await removeTornCniResults(folder.path);
  expect(await readdir(folder.path)).toEqual(["whole"]);
});
