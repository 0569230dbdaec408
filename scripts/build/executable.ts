import { execFile } from "node:child_process";
import { constants, createReadStream, createWriteStream } from "node:fs";
import { copyFile, mkdir, mkdtempDisposable, rename, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { writeFileDurably } from "../../internal/files/durable.ts";
import { ASSETS } from "./assets.ts";
import { bundle } from "./bundle.ts";
import { CODE_CACHE, PROGRAM, wrapProgram } from "./launch/program.ts";
import { recordFirstStart, recordTopLevel } from "./launch/rehearsal.ts";
import { nodePackage } from "./node.ts";
import { describeSource } from "./source.ts";

const root = join(import.meta.dirname, "../..");
const NODE = join(root, `node_modules/node-linux-${process.arch}/bin/node`);
const PROA = join(root, "cmd/proa/main.ts");
const LAUNCHER = join(import.meta.dirname, "launch/launcher.ts");
const POSTJECT = join(root, "node_modules/postject/dist/cli.js");
// Node looks for this string in itself to learn whether it carries a program.
const SEA_FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

// V8 refuses a code cache that was made under other flags, so the build runs with these too.
const V8_FLAGS = [
  // Left alone, the young generation grows to many times this under load. V8 takes Node's own code cache under this
  // flag, but under hardly any other.
  "--max-semi-space-size=8",
];
const NODE_FLAGS = ["--disable-sigusr1", "--disable-warning=ExperimentalWarning", "--no-deprecation"];

interface BuildOptions {
  entry: string;
  output: string;
  /** `x64` or `arm64`. The default is this machine's. */
  processor?: string;
}

/** Writes Node with the entry point and the assets inside. The output is replaced in one step, even while it runs. */
export async function buildExecutable({ entry, output, processor = process.arch }: BuildOptions): Promise<void> {
  const isNative = processor === process.arch;
  const directory = dirname(resolve(output));
  await mkdir(directory, { recursive: true });
  // Each build has a directory of its own, on the output's file system.
  await using work = await mkdtempDisposable(join(directory, ".build-"));
  const executable = join(work.path, "executable");

  const source = await describeSource(root);
  const program = await bundle(resolve(entry), source && { BUILT_FROM: JSON.stringify(source) });
  await writeFile(join(work.path, PROGRAM), wrapProgram(program));
  await writeFile(join(work.path, "launcher.cjs"), await bundle(LAUNCHER));
  const assets = Object.entries(ASSETS).map(async ([name, make]) => {
    const content = await make(processor);
    await writeFile(join(work.path, name), content);
    if (isNative) await cacheAsset(name, content);
  });
  await Promise.all(assets);
  // A code cache holds only for the processor that made it.
  const record = resolve(entry) === PROA ? recordFirstStart : recordTopLevel;
  if (isNative) await record({ node: NODE, v8Flags: V8_FLAGS, folder: work.path });
  else await writeFile(join(work.path, CODE_CACHE), "");
  await makeBlob(work.path);
  await copyFile(join(await nodePackage(processor), "bin/node"), executable, constants.COPYFILE_FICLONE);
  await runNode([POSTJECT, executable, "NODE_SEA_BLOB", "proa.blob", "--sentinel-fuse", SEA_FUSE], work.path);

  // postject writes the file in one call, and the kernel then caches and maps it in huge pieces. Until it left the
  // cache, each run would count some 20 MB that it never touches. A copy in small pieces does not.
  const finished = join(work.path, "finished");
  await pipeline(createReadStream(executable), createWriteStream(finished, { mode: 0o755, flush: true }));
  await rename(finished, output);
}

/** Leaves a copy in `.cache/`, where proa looks for it when it runs from source. */
async function cacheAsset(name: string, content: Uint8Array | string): Promise<void> {
  await mkdir(join(root, ".cache"), { recursive: true });
  await writeFileDurably(join(root, ".cache", name), content, { mode: 0o644 });
}

async function makeBlob(work: string): Promise<void> {
  // Paths are relative, since stack traces show the launcher's.
  const config = {
    main: "launcher.cjs",
    output: "proa.blob",
    assets: Object.fromEntries([PROGRAM, CODE_CACHE, ...Object.keys(ASSETS)].map((name) => [name, name])),
    disableExperimentalSEAWarning: true,
    execArgv: [...V8_FLAGS, ...NODE_FLAGS],
    // NODE_OPTIONS is meant for other programs, and could load code into this one.
    execArgvExtension: "none",
  };
  await writeFile(join(work, "sea.json"), JSON.stringify(config));
  await runNode(["--experimental-sea-config", "sea.json"], work);
}

async function runNode(args: string[], cwd: string): Promise<void> {
  await promisify(execFile)(NODE, args, { cwd, env: {} });
}
