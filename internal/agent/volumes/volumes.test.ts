import {
  mkdir,
  mkdtempDisposable,
  readdir,
  readFile,
  readlink,
  realpath,
  stat,
  symlink,
  writeFile,
} from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { writeAtomically } from "./atomic-writer.ts";
import { podFieldValue } from "./downward-api.ts";
import { prepareHostPath } from "./host-path.ts";
import { openWithin } from "./sub-path.ts";
import { PodTokens } from "./tokens.ts";

const temporary = () => mkdtempDisposable(join(tmpdir(), "proa-volume-"));
const write = (path, files) => {
  const payload = new Map(
    Object.entries(files).map(([name, text]) => [name, { content: Buffer.from(text), mode: 0o640 }]),
  );
  return writeAtomically(path, payload, { nowMs: 0 });
};

test("an update swaps all files at once, and leaves a nested mount point alone", async () => {
  await using volume = await temporary();
  await write(volume.path, { a: "1", "deep/b": "2" });
  await mkdir(join(volume.path, "nested"));
  await write(volume.path, { "deep/b": "3", c: "" });
  const version = await readlink(join(volume.path, "..data"));
  expect((await readdir(volume.path)).sort()).toEqual([version, "..data", "c", "deep", "nested"]);
  expect(await readFile(join(volume.path, "deep/b"), "utf8")).toBe("3");
  expect((await stat(join(volume.path, "c"))).mode & 0o777).toBe(0o640);
});

test("the same files are no update, unless a power cut emptied one", async () => {
  await using volume = await temporary();
  await write(volume.path, { a: "1" });
  const version = await readlink(join(volume.path, "..data"));
  await write(volume.path, { a: "1" });
  expect(await readlink(join(volume.path, "..data"))).toBe(version);
  await writeFile(join(volume.path, "a"), "");
  await write(volume.path, { a: "1" });
  expect(await readFile(join(volume.path, "a"), "utf8")).toBe("1");
});

test.each(["../a", "a/../../b", "/a", "..data", "./..data", ""])("the path %j is refused", async (path) => {
  await using volume = await temporary();
  await expect(write(volume.path, { [path]: "" })).rejects.toThrow("invalid path");
});

test("a subPath follows links within its volume, and none that leads out", async () => {
  await using outer = await temporary();
  const volume = join(await realpath(outer.path), "volume");
  await mkdir(join(volume, "real"), { recursive: true });
  await symlink("real", join(volume, "inside"));
  await symlink("..", join(volume, "outside"));
  await symlink("../missing", join(volume, "dangling"));
  await using opened = await openWithin(volume, "inside/new/deeper");
  expect(await readlink(`/proc/self/fd/${opened.fd}`)).toBe(join(volume, "real/new/deeper"));
  for (const subPath of ["outside", "outside/new", "dangling", "dangling/new", "real/../..", outer.path]) {
    await expect(openWithin(volume, subPath)).rejects.toThrow("subPath");
  }
  expect(await readdir(outer.path)).toEqual(["volume"]);
});

test("a hostPath is held to its type", async () => {
  await using folder = await temporary();
  const path = join(folder.path, "-a file");
  await expect(prepareHostPath({ path, type: "File" })).rejects.toThrow("is not a file");
  await prepareHostPath({ path, type: "FileOrCreate" });
  await prepareHostPath({ path, type: "File" });
  await expect(prepareHostPath({ path, type: "DirectoryOrCreate" })).rejects.toThrow("is not a directory");
});

test("annotations are sorted, and quoted as Go quotes them", () => {
  const pod = { metadata: { annotations: { b: 'é "x"\n\x01\u00a0', a: "\\" } } };
  expect(podFieldValue(pod, "metadata.annotations")).toBe(String.raw`a="\\"${"\n"}b="${"é"} \"x\"\n\x01\u00a0"`);
  expect(podFieldValue(pod, "metadata.annotations['constructor']")).toBe("");
});

test("a token from a server whose clock is far off is replaced each minute, until they agree", async () => {
  const clock = new FakeClock();
  let skewMs = 365 * 86_400_000;
  const expiry = () => new Date(clock.nowMs() + skewMs + 1_000_000).toISOString();
  const createOn = async () => ({ spec: { expirationSeconds: 1000 }, status: { expirationTimestamp: expiry() } });
  const tokens = new PodTokens({ createOn }, clock);
  for (const expectedMs of [60_000, 800_000]) {
    await tokens.get({ metadata: {}, spec: {} }, {});
    expect(tokens.refreshInMs()).toBe(expectedMs);
    skewMs = 0;
    await clock.advance(expectedMs);
  }
});

test("a token is replaced at 80% of the life that it was granted, by either clock", async () => {
  const clock = new FakeClock();
  let issued = 0;
  const tokens = new PodTokens(
    { createOn: async () => ({ spec: { expirationSeconds: 1000 }, status: { token: ++issued } }) },
    clock,
  );
  const get = () => tokens.get({ metadata: {}, spec: {} }, { expirationSeconds: 3607 });
  expect([await get(), tokens.refreshInMs()]).toEqual([1, 800_000]);
  await clock.advance(799_999);
  expect(await get()).toBe(1);
  await clock.advance(1);
  expect(await get()).toBe(2);
  clock.step(1e9);
  expect(await get()).toBe(3);
  clock.step(-1e9);
  expect(await get()).toBe(4);
});
