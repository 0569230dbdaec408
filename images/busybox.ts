import { readFile } from "node:fs/promises";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { findProgram, run } from "../internal/process/run.ts";
import { renderImageArchive } from "./archive.ts";
import type { TarEntry } from "./tar.ts";

export const BUSYBOX_IMAGE = "proa.test/busybox:1";
/** The same image under another name, to roll a workload over to. */
export const NEXT_BUSYBOX_IMAGE = "proa.test/busybox:2";

const PROGRAM = "/bin/busybox";
const FOLDER_MODES = { bin: 0o755, etc: 0o755, root: 0o700, tmp: 0o1777, var: 0o755 };
const ACCOUNTS = {
  "etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
  "etc/group": "root:x:0:\nnogroup:x:65534:\n",
};

/** The image that tests run, made of the machine's own static busybox. */
export async function buildBusyboxImage(): Promise<Uint8Array> {
  return renderImageArchive({
    names: [BUSYBOX_IMAGE, NEXT_BUSYBOX_IMAGE],
    files: await busyboxFiles(),
    config: { Cmd: ["sh"], Env: ["PATH=/bin"] },
  });
}

export async function busyboxFiles(): Promise<TarEntry[]> {
  // ldd succeeds only on a program that needs libraries.
  if (findProgram(PROGRAM) === undefined || (await run("ldd", [PROGRAM], { allowFailure: true })).exitCode === 0) {
    throw new OperatorError(`cannot build the test image: there is no static ${PROGRAM}`, {
      fix: "install the package busybox-static",
    });
  }
  const applets = (await run(PROGRAM, ["--list"])).stdout.split("\n").filter((name) => name && name !== "busybox");
  return [
    ...Object.entries(FOLDER_MODES).map(([path, mode]): TarEntry => ({ kind: "folder", path, mode })),
    { kind: "file", path: "bin/busybox", mode: 0o755, content: await readFile(PROGRAM) },
    ...applets.map((name): TarEntry => ({ kind: "link", path: `bin/${name}`, target: "busybox" })),
    ...Object.entries(ACCOUNTS).map(
      ([path, text]): TarEntry => ({ kind: "file", path, mode: 0o644, content: Buffer.from(text) }),
    ),
  ];
}
