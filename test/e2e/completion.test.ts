import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { run } from "../../internal/process/run.ts";
import { fullRun, proaPath } from "../support/index.ts";

const LINES = [
  ["proa etcd-snapshot sa", "save"],
  ["proa server --node-external-d", "--node-external-dns"],
  ["proa status -o j", "json"],
  ["proa server --config sett", "settings.yaml"],
];

// zsh completes only at a terminal. After the tab, the line is turned into one that prints itself.
const TYPE_IN_ZSH = `zmodload zsh/zpty; zpty shell zsh -f -i
  zpty -w shell "bindkey -e; autoload -U compinit; $1"
  zpty -w shell "$2"$'\\t\\C-aprint -r -- $((6 * 7)) \\C-e $((7 * 7))'
  zpty -r -m shell typed '*42 proa * 49*'; print -r -- $typed`;

describe.runIf(fullRun)("completion", () => {
  let home;
  const shell = async (program, ...args) => {
    const env = { HOME: home, PATH: `${home}/bin:${process.env.PATH}`, TERM: "dumb" };
    return (await run(program, args, { cwd: home, env, timeoutMs: 60_000 })).stdout;
  };

  beforeAll(async () => {
    home = await mkdtemp(join(tmpdir(), "proa-completion-"));
    for (const name of ["bin", "functions"]) await mkdir(join(home, name));
    await symlink(proaPath(), join(home, "bin/proa"));
    await writeFile(join(home, "settings.yaml"), "");
    await writeFile(join(home, "functions/_proa"), await shell(proaPath(), "completion", "zsh"));
  });
  afterAll(() => rm(home, { recursive: true }));

  describe.each([
    ["sourced", "compinit -u -D; source <(proa completion zsh)"],
    ["from its folder of functions", "fpath+=(~/functions); compinit -u -D"],
  ])("in zsh, %s,", (_how, setUp) => {
    test.each(LINES)("ends %s as %s", async (line, word) => {
      const typed = await shell("zsh", "-fc", TYPE_IN_ZSH, "zsh", setUp, line);
      expect(/42 (proa .*) 49/.exec(typed)[1]).toBe(line.replace(/\S+$/, word));
    });
  });

  const offersOfFish = async (line) =>
    (await shell("fish", "-c", "proa completion fish | source; complete -C $argv[1]", line)).match(/^[^\t\n]+/gm);

  test.each(LINES)("in fish, ends %s as %s", async (line, word) => {
    expect(await offersOfFish(line)).toEqual([word]);
  });

  test("in fish, offers no file where it knows the choices", async () => {
    expect(await offersOfFish("proa status -o ")).toEqual(["json", "text"]);
  });
});
