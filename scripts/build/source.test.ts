import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../../internal/process/run.ts";
import { describeSource } from "./source.ts";

test("a checkout is known by its commit, that commit's date, and whether it has been changed", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "proa-source-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const env = { PATH: process.env.PATH, GIT_COMMITTER_DATE: "2030-01-02T03:04:05+01:00" };
  const git = (...args) =>
    run("git", ["-c", "user.name=test", "-c", "user.email=test@proa.test", ...args], { cwd, env });
  await writeFile(join(cwd, "file"), "one");
  for (const args of [["init"], ["add", "file"], ["commit", "--message=Add a file"]]) await git(...args);
  const gitCommit = (await git("rev-parse", "HEAD")).stdout.trim();
  expect(await describeSource(cwd)).toEqual({ gitCommit, gitTreeState: "clean", buildDate: "2030-01-02T02:04:05Z" });

  await writeFile(join(cwd, "file"), "two");
  expect(await describeSource(cwd)).toMatchObject({ gitCommit, gitTreeState: "dirty" });
  await mkdir(join(cwd, "unpacked"));
  expect(await describeSource(join(cwd, "unpacked"))).toBeUndefined();
});
