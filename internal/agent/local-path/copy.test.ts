import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../clock/clock.ts";
import { copyTree } from "./copy.ts";

function openFolders() {
  const top = fs.mkdtempSync(join(tmpdir(), "proa-copy-"));
  onTestFinished(() => fs.rmSync(top, { recursive: true }));
  const [source, target, outside] = ["source", "target", "outside"].map((name) => join(top, name));
  for (const folder of [source, target, outside]) fs.mkdirSync(folder);
  const shell = (script, cwd = source) => execFileSync("sh", ["-ec", script], { cwd, encoding: "latin1" });
  // The copy asks for the time at each file, which lets a test act as the volume's pod at that very moment.
  const copy = ({ meanwhile = () => {}, allowChanges = false } = {}) => {
    const nowMs = () => {
      meanwhile();
      return systemClock.nowMs();
    };
    const signal = new AbortController().signal;
    return copyTree(source, target, { clock: { ...systemClock, nowMs }, allowChanges, signal });
  };
  const listing = (cwd) =>
    shell("find . ! -type p -printf '%p %y %m %U %n %l %Ts\n' | sort; find . -type f -exec cksum {} + | sort", cwd);
  return { source, target, outside, shell, copy, listing };
}

test("a copy has the source's files, modes, times, links and holes", async () => {
  const { source, target, shell, copy, listing } = openFolders();
  shell(String.raw`
    mkdir -p a/b empty; echo one > a/b/file; chmod 4751 a/b/file; ln a/b/file twin; ln -s /etc/passwd link; : > nothing
    echo bytes > "$(printf 'not\377utf8')"; echo dash > ./-rf; mkfifo pipe; chmod 1770 a; chmod 750 .
    truncate -s 40M sparse; echo end >> sparse; truncate -s +3M sparse; head -c 2500000 /dev/urandom > large
    touch -d 1960-01-01 a/b/file; touch -d 2001-01-01 a .`);
  await copy();
  expect(listing(target)).toBe(listing(source));
  expect(fs.statSync(join(target, "sparse")).blocks * 512).toBeLessThan(2 * 1024 * 1024);
  expect(fs.existsSync(join(target, "pipe"))).toBe(false);
});

test.each([1, 2, 3, 4, 5, 6, 7])("a tree that changes at step %i is copied as it ends up", async (step) => {
  const { source, target, outside, shell, copy, listing } = openFolders();
  shell(`mkdir a z; echo 1 > a/f; echo 2 > z/f; ln a/f twin; echo 3 > m; echo secret > ${outside}/f`);
  let steps = 0;
  const meanwhile = () => {
    if (++steps === step) shell(`echo more >> twin; rm -r z m; ln -s ${outside} z; mkdir m; echo 4 > m/f`);
  };
  await copy({ meanwhile });
  expect(steps).toBeGreaterThan(step);
  expect(listing(target)).toBe(listing(source));
  expect(shell("grep -r secret . || true", target)).toBe("");
});

test("a tree that never rests is refused, unless changes are allowed", async () => {
  const { source, target, copy } = openFolders();
  const meanwhile = () => fs.appendFileSync(join(source, "log"), "line\n");
  await expect(copy({ meanwhile })).rejects.toThrow("changed during each of 8 passes");
  fs.rmSync(join(target, "log"));
  await copy({ meanwhile, allowChanges: true });
  expect(fs.readFileSync(join(target, "log"), "utf8")).toMatch(/^(line\n)+$/);
});
