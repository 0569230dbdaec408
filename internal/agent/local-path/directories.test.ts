import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../clock/clock.ts";
import { Directories } from "./directories.ts";

const { signal } = new AbortController();
const orderOf = (more = {}) => ({
  action: "make",
  name: `pvc-${randomUUID()}`,
  label: "a_b",
  capacity: "1Gi",
  ...more,
});

function openNode() {
  const data = fs.mkdtempSync(join(tmpdir(), "proa-directories-"));
  onTestFinished(() => fs.rmSync(data, { recursive: true }));
  const other = join(data, "other");
  fs.mkdirSync(other);
  fs.writeFileSync(join(other, "precious"), "");
  const traces = () => ["storage", "agent/local-path"].flatMap((folder) => fs.readdirSync(join(data, folder)));
  return { data, other, traces, directories: new Directories(data, systemClock) };
}

test("a volume is open to all within a closed folder, and each order can be repeated", async () => {
  const { data, directories, traces } = openNode();
  const order = orderOf({ label: `../${"x".repeat(300)}` });
  const made = await directories.make(order, signal);
  expect(made.path).toBe(join(data, "storage", `${order.name}_..-${"x".repeat(211)}`));
  expect([made.path, dirname(made.path)].map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o777, 0o700]);
  fs.writeFileSync(join(made.path, "row"), "");
  expect(await directories.make({ ...order, root: join(data, "moved") }, signal)).toEqual(made);
  expect(fs.readdirSync(made.path)).toEqual(["row"]);
  fs.renameSync(dirname(made.path), join(data, "away"));
  await expect(directories.remove({ name: order.name })).rejects.toThrow("mount its disk");
  fs.renameSync(join(data, "away"), dirname(made.path));
  for (const _ of [1, 2]) await directories.remove({ name: order.name, path: made.path });
  expect(traces()).toEqual([]);
});

test("only what was made is removed, and never through a link", async () => {
  const { data, other, directories } = openNode();
  const [order, stranger] = [orderOf(), orderOf()];
  const { path } = await directories.make(order, signal);
  for (const name of [order.name, stranger.name]) {
    await expect(directories.remove({ name, path: other })).rejects.toThrow("local-path did not make it");
  }
  await expect(directories.remove({ name: stranger.name, path })).rejects.toThrow("local-path did not make it");

  fs.cpSync(other, join(data, "storage", `${stranger.name}_a_b`), { recursive: true });
  await expect(directories.make(stranger, signal)).rejects.toThrow("is in the way");
  await directories.remove({ name: stranger.name });
  expect(fs.readdirSync(join(data, "storage", `${stranger.name}_a_b`))).toEqual(["precious"]);

  fs.rmdirSync(path);
  fs.symlinkSync(other, path);
  await expect(directories.remove({ name: order.name })).rejects.toThrow("no longer a directory");
  await expect(directories.make(orderOf({ source: order.name }), signal)).rejects.toThrow("no longer the directory");
  fs.rmSync(path);
  fs.mkdirSync(path);
  fs.symlinkSync(other, join(path, "link"));
  await directories.remove({ name: order.name });
  expect([fs.existsSync(path), fs.readdirSync(other)]).toEqual([false, ["precious"]]);
});

test.each(["make", "remove"])("half a copy, as a crash leaves it, is cleared by the next %s", async (next) => {
  const { data, directories, traces } = openNode();
  const source = orderOf();
  fs.writeFileSync(join((await directories.make(source, signal)).path, "row"), "");
  const before = traces();
  const copy = orderOf({ source: source.name });
  await expect(directories.make(copy, AbortSignal.abort())).rejects.toThrow("aborted");
  fs.mkdirSync(join(data, "storage", `.${copy.name}.unfinished/content/half`), { recursive: true });

  const restarted = new Directories(data, systemClock);
  if (next === "make") expect(fs.readdirSync((await restarted.make(copy, signal)).path)).toEqual(["row"]);
  else await restarted.remove({ name: copy.name });
  expect(traces()).toHaveLength(before.length + (next === "make" ? 2 : 0));
});

test("a source is not removed while it is being copied", async () => {
  const { directories } = openNode();
  const source = orderOf();
  await directories.make(source, signal);
  const copying = directories.make(orderOf({ source: source.name }), signal);
  await expect(directories.remove({ name: source.name })).rejects.toThrow("being copied");
  await copying;
  await directories.remove({ name: source.name });
});
