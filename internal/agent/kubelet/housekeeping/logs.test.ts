import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { silentLogger } from "../../../log/logger.ts";
import { LogRotator } from "./log-rotator.ts";

let folder = "";
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "proa-logs-"));
});
afterEach(() => rmSync(folder, { recursive: true }));

const write = (name, text) => writeFileSync(join(folder, name), name.endsWith(".gz") ? gzipSync(text) : text);
const read = (name) => `${(name.endsWith(".gz") ? gunzipSync : String)(readFileSync(join(folder, name)))}`;
const files = () => Object.fromEntries(readdirSync(folder).map((name) => [name, read(name)]));

function open(logMaxFiles) {
  const cri = {
    listContainers: vi.fn(async () => ({ containers: [{ id: "c", state: "CONTAINER_RUNNING" }] })),
    containerStatus: async () => ({ status: { logPath: join(folder, "1.log") } }),
    reopenContainerLog: vi.fn(async () => write("1.log", "")),
  };
  const clock = new FakeClock();
  const deps = { runtime: { cri }, config: { kubelet: { logMaxBytes: 4, logMaxFiles } }, clock, log: silentLogger };
  const rotator = new LogRotator(deps, { list: () => [] });
  return { cri, clock, look: () => rotator.look(new AbortController().signal) };
}

test("the newest files are kept in order, even if the clock steps back, and all but two are packed", async () => {
  const { clock, look } = open(4);
  write("11.log.20200101-000000", "another run's");
  for (const text of ["first", "second", "third", "fourth", "5"]) {
    write("1.log", text);
    await look();
    clock.step(-3_600_000);
  }
  expect(files()).toEqual({
    "1.log": "5",
    "1.log.20300101-000001.gz": "second",
    "1.log.20300101-000002.gz": "third",
    "1.log.20300101-000003": "fourth",
    "11.log.20200101-000000": "another run's",
  });
});

test("what a kill left at each step is mended", async () => {
  const { look } = open(5);
  write("1.log.20200101-000001", "packed");
  write("1.log.20200101-000001.gz", "packed");
  write("1.log.20200101-000002", "half packed");
  write("1.log.20200101-000002.tmp", "half");
  write("1.log.20200101-000003", "moved");
  await look();
  expect(read("1.log")).toBe("");
  write("1.log", "full");
  await look();
  expect(files()).toEqual({
    "1.log": "",
    "1.log.20200101-000001.gz": "packed",
    "1.log.20200101-000002.gz": "half packed",
    "1.log.20200101-000003.gz": "moved",
    "1.log.20300101-000000": "full",
  });
});

test("a log that the runtime does not reopen stays where it was", async () => {
  const { cri, look } = open(2);
  cri.reopenContainerLog.mockRejectedValue(new Error("container is not running"));
  write("1.log", "last words");
  await look();
  expect(files()).toEqual({ "1.log": "last words" });
});

test("the runtime is not asked again while nothing changes", async () => {
  const { cri, look } = open(2);
  write("1.log", "");
  for (let looks = 0; looks < 3; looks++) await look();
  expect(cri.listContainers).toHaveBeenCalledTimes(1);
});
