import { appendFile, mkdtemp, open, readdir, readlink, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../clock/clock.ts";
import { readLogFile } from "./log-file.ts";

async function read(content, options) {
  const folder = await mkdtemp(join(tmpdir(), "proa-log-"));
  const path = join(folder, "0.log");
  await writeFile(path, content);
  const file = await open(path);
  onTestFinished(() => Promise.all([file.close(), rm(folder, { recursive: true })]));
  const chunks = readLogFile(file, { path, clock: systemClock, signal: new AbortController().signal, ...options });
  return { path, chunks, next: async () => (await chunks.next()).value?.toString() };
}

function containerStub() {
  const listeners = new Set();
  let running = true;
  return {
    listeners,
    isRunning: async () => running,
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    stop() {
      running = false;
      for (const listener of listeners) listener();
    },
  };
}

const LONG = `${"x".repeat(200_000)}\n`;
test.each([
  { tailLines: 0, text: "" },
  { tailLines: 1, text: "c\n" },
  { tailLines: 2, text: `${LONG}c\n` },
  { tailLines: 9, text: `a\n${LONG}c\n` },
])("the last $tailLines lines", async ({ tailLines, text }) => {
  const { chunks } = await read(`a\n${LONG}c\n`, { tailLines });
  expect((await Array.fromAsync(chunks)).join("")).toBe(text);
});

test("following goes across a rotation, and to the container's last words", async () => {
  const follow = containerStub();
  const { path, next, chunks } = await read("a\n", { follow });
  expect(await next()).toBe("a\n");
  await rename(path, `${path}.old`);
  await writeFile(path, "");
  await appendFile(`${path}.old`, "b\n");
  expect(await next()).toBe("b\n");
  await appendFile(path, "c\n");
  expect(await next()).toBe("c\n");
  await appendFile(path, "d\n");
  follow.stop();
  expect((await Array.fromAsync(chunks)).join("")).toBe("d\n");
  expect(follow.listeners.size).toBe(0);
});

test("following ends when the reader has gone", async () => {
  const follow = containerStub();
  const gone = new AbortController();
  const waiting = (await read("", { follow, signal: gone.signal })).next();
  gone.abort("gone");
  await expect(waiting).rejects.toBe("gone");
  expect(follow.listeners.size).toBe(0);
});

test("a reader that is several rotations behind misses nothing, though the files have been deleted", async () => {
  const follow = containerStub();
  const { path, next, chunks } = await read("0\n", { follow });
  const heldFiles = async () => {
    const targets = (await readdir("/proc/self/fd")).map((fd) => readlink(`/proc/self/fd/${fd}`).catch(() => ""));
    return (await Promise.all(targets)).filter((target) => target.startsWith(path)).length;
  };
  expect(await next()).toBe("0\n");
  for (const number of [1, 2, 3]) {
    await rm(path);
    await writeFile(path, `${number}\n`);
    await expect.poll(heldFiles).toBe(number + 1);
  }
  follow.stop();
  expect((await Array.fromAsync(chunks)).join("")).toBe("1\n2\n3\n");
  expect(await heldFiles()).toBe(0);
});
