import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtempDisposable, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { run } from "../../internal/process/run.ts";

const root = join(import.meta.dirname, "../..");

/** The folder of Node's package for a processor. npm installs only this machine's, so another is fetched once. */
export async function nodePackage(processor: string): Promise<string> {
  const name = `node-linux-${processor}`;
  if (processor === process.arch) return join(root, "node_modules", name);
  const { packages } = JSON.parse(await readFile(join(root, "package-lock.json"), "utf8"));
  const { version, integrity } = packages[`node_modules/${name}`];
  const folder = join(root, ".cache", `${name}-${version}`);
  if (existsSync(folder)) return folder;

  await mkdir(join(root, ".cache"), { recursive: true });
  await using work = await mkdtempDisposable(join(root, ".cache/.node-"));
  await run("npm", ["pack", "--loglevel=error", `${name}@${version}`], { cwd: work.path });
  const archive = join(work.path, `${name}-${version}.tgz`);
  const digest = createHash("sha512").update(await readFile(archive));
  if (`sha512-${digest.digest("base64")}` !== integrity) {
    throw new OperatorError(`the download of ${name} does not match package-lock.json`, {
      fix: "check for a proxy or mirror that alters it, and run this again",
    });
  }
  await run("tar", ["--no-same-owner", "-xzf", archive, "-C", work.path]);
  await rename(join(work.path, "package"), folder);
  return folder;
}
