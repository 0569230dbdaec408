import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { findProgram, run } from "../../process/run.ts";
import { parseImageList } from "./image-lists.ts";
import { openArchive } from "./unpack.ts";

const folder = mkdtempSync(join(tmpdir(), "proa-archives-"));
afterAll(() => rmSync(folder, { recursive: true }));
const TEXT = randomBytes(200_000).toString("hex");
const using = (program) => (input) => execFileSync(program, ["-c"], { input });
// As parallel compressors write it.
const inTwoParts = (pack) => (text) => Buffer.concat([pack(text.slice(0, 1000)), pack(text.slice(1000))]);

async function unpack(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return (await run("cat", [], { stdin: openArchive(join(folder, name)) })).stdout;
}

test.for([
  { name: "a.tar.gz", pack: gzipSync },
  { name: "a.tgz", pack: inTwoParts(gzipSync) },
  { name: "a.tar.zst", pack: zstdCompressSync },
  { name: "a.tzst", pack: inTwoParts(zstdCompressSync), needs: "zstd" },
  { name: "a.tar.bz2", pack: using("bzip2"), needs: "bzip2" },
  { name: "a.tbz", pack: inTwoParts(using("bzip2")), needs: "bzip2" },
  { name: "a.tar.lz4", pack: using("lz4"), needs: "lz4" },
])("$name is unpacked whole, or not at all", async ({ name, pack, needs }, { skip }) => {
  skip(needs !== undefined && findProgram(needs) === undefined, `${needs} is not installed`);
  expect((await unpack(name, pack(TEXT))) === TEXT).toBe(true);
  await expect(unpack(name, pack(TEXT).subarray(0, 100_000)).then(() => {})).rejects.toThrow();
});

test("a list may have comments, blank lines and any line ending", () => {
  expect(parseImageList("# ours\r\nnginx # web\r\n\r\nno image\n  r.test/a:1\n")).toEqual({
    names: ["docker.io/library/nginx:latest", "r.test/a:1"],
    badLines: [4],
  });
});
