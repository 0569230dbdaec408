import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatTime } from "../../internal/api/time.ts";
import type { SOURCE } from "../../internal/api/version.ts";
import { messageOf } from "../../internal/errors/inspect.ts";
import { run } from "../../internal/process/run.ts";

/** Undefined if the folder is no checkout of its own. The date is the commit's, so a build does not depend on its hour. */
export async function describeSource(folder: string): Promise<typeof SOURCE | undefined> {
  if (!existsSync(join(folder, ".git"))) return undefined;
  const git = async (...args: string[]) => (await run("git", args, { cwd: folder })).stdout.trim();
  try {
    const [gitCommit = "", seconds] = (await git("log", "-1", "--no-show-signature", "--format=%H %ct")).split(" ");
    const changes = await git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no");
    return {
      gitCommit,
      gitTreeState: changes === "" ? "clean" : "dirty",
      buildDate: formatTime(Number(seconds) * 1000),
    };
  } catch (error) {
    console.warn(`/version will name no commit: ${messageOf(error)}`);
    return undefined;
  }
}
