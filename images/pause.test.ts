import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { run } from "../internal/process/run.ts";
import { buildPauseImage } from "./pause.ts";

const folder = mkdtempSync(join(tmpdir(), "pause-"));
afterAll(() => rmSync(folder, { recursive: true }));
const readJson = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));

const archive = await buildPauseImage();
await run("tar", ["-x"], { cwd: folder, stdin: archive });
const [manifest] = readJson("manifest.json");
await run("tar", ["-xf", manifest.Layers[0]], { cwd: folder });

test("the image is small, named, unprivileged, and the same on every build", async () => {
  expect(archive.length).toBeLessThan(16 * 1024);
  expect(manifest.RepoTags).toEqual(["proa.local/pause:1"]);
  expect(readJson(manifest.Config).config).toEqual({ Entrypoint: ["/pause"], User: "65535:65535" });
  expect(await buildPauseImage()).toEqual(archive);
});

test.each(["SIGTERM", "SIGINT"])("the program reaps a child, and ends cleanly on %s", async (signal) => {
  const pause = spawn("sh", ["-c", "sleep 600 & echo $!; exec ./pause"], { cwd: folder });
  onTestFinished(() => pause.kill("SIGKILL"));
  const child = Number(await once(pause.stdout, "data"));
  await expect.poll(() => readFileSync(`/proc/${pause.pid}/comm`, "utf8")).toBe("pause\n");
  process.kill(child, "SIGKILL");
  await expect.poll(() => existsSync(`/proc/${child}`)).toBe(false);
  pause.kill(signal);
  expect(await once(pause, "exit")).toEqual([0, null]);
});
