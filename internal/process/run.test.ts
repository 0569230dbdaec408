import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { findProgram, run } from "./run.ts";

test("arguments stay text", async () => {
  const { stdout } = await run("printf", ["%s|", "$(id)", "a b", "*", "; x"]);
  expect(stdout).toBe("$(id)|a b|*|; x|");
});

test("passes input, environment and folder", async () => {
  const options = { stdin: "é\n", env: { PATH: process.env.PATH, WORD: "w" }, cwd: "/usr" };
  const { stdout } = await run("sh", ["-c", 'cat; echo "$WORD"; pwd'], options);
  expect(stdout).toBe("é\nw\n/usr\n");
});

test("a failure carries the exit code and stderr, also when the input was not read", async () => {
  const args = ["-c", "echo broken >&2; exit 3"];
  await expect(run("sh", args, { stdin: Buffer.alloc(1 << 22) })).rejects.toMatchObject({
    message: "sh failed with exit code 3: broken",
    exitCode: 3,
    stderr: "broken\n",
  });
  expect(await run("sh", args, { allowFailure: true })).toEqual({ exitCode: 3, stdout: "", stderr: "broken\n" });
});

test.each([
  { kind: "missing", program: "no-such-program", args: [] },
  { kind: "start", program: "true", args: [], options: { cwd: "/no/such/folder" } },
  { kind: "killed", program: "sh", args: ["-c", "kill -9 $$"] },
  { kind: "overflow", program: "yes", args: [], options: { maxStdoutBytes: 1000 } },
])("tells a failure of kind $kind", async ({ kind, program, args, options }) => {
  await expect(run(program, args, options)).rejects.toMatchObject({ kind });
});

test("keeps only the end of a long stderr", async () => {
  const { stderr } = await run("sh", ["-c", "seq 100000 >&2"]);
  expect(stderr).toHaveLength(64 * 1024);
  expect(stderr).toMatch(/100000\n$/);
});

test("a time-out ends the call", async () => {
  const clock = new FakeClock();
  const failed = expect(run("sleep", ["600"], { timeoutMs: 50, clock })).rejects.toMatchObject({ kind: "timeout" });
  await clock.advance(50);
  await failed;
});

test("an abort ends the call with its reason, and leaves no timer", async () => {
  const clock = new FakeClock();
  const abort = new AbortController();
  const running = run("sleep", ["600"], { signal: abort.signal, timeoutMs: 50, clock });
  abort.abort(new Error("stop"));
  await expect(running).rejects.toThrow("stop");
  expect(clock.pendingTimers).toBe(0);
});

test("findProgram takes only executable files", () => {
  const folder = mkdtempSync(join(tmpdir(), "find-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "a-program"), "", { mode: 0o755 });
  writeFileSync(join(folder, "a-text"), "");
  mkdirSync(join(folder, "a-folder"));
  const found = ["a-program", "a-text", "a-folder"].map((name) => findProgram(name, folder));
  expect(found).toEqual([join(folder, "a-program"), undefined, undefined]);
});
