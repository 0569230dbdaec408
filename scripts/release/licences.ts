import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { root } from "./layout.ts";

// Needed only to build, but Node and the API's descriptions ride in the executable.
const EMBEDDED = [
  `node-linux-${process.arch}`,
  "@kubernetes/client-node",
  "kubernetes-models",
  "@kubernetes-models/apimachinery",
].map((name) => `node_modules/${name}`);
const RULE = "=".repeat(100);

/** The licence and notices of every package that the executable may contain. */
export async function renderLicences(): Promise<string> {
  const lock: { packages: Record<string, { dev?: boolean }> } = JSON.parse(
    await readFile(join(root, "package-lock.json"), "utf8"),
  );
  const paths = Object.entries(lock.packages)
    .filter(([path, { dev }]) => path !== "" && (!dev || EMBEDDED.includes(path)))
    .map(([path]) => join(root, path));
  const sections = await Promise.all(paths.filter(existsSync).map(renderPackage));
  return `proa contains the works below. SQLite, which better-sqlite3 contains, is in the public domain.\n\n${sections.join("\n")}`;
}

async function renderPackage(folder: string): Promise<string> {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|copying|notice|copyright)/i.test(file));
  const texts = await Promise.all(files.sort().map((file) => readFile(join(folder, file), "utf8")));
  const body =
    texts.join("\n") || `The package has no licence file. Its author: ${author?.name ?? author ?? "not named"}\n`;
  return `${RULE}\n${name} ${version} (${license})\n${RULE}\n\n${body}`;
}
