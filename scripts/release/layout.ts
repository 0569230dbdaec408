import { constants } from "node:fs";
import { chmod, copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";

export type Processor = "x64" | "arm64";

export const root = join(import.meta.dirname, "../..");
export const LICENCES_FILE = "THIRD-PARTY-LICENSES.txt";

const LIBRARIES = ["installer", "common", "tools", "service", "settings", "upgrade"];

export interface Contents {
  processor: Processor;
  executable: string;
  /** The path of the third parties' licences. */
  licences: string;
}

/** Fills a folder with all that the installer needs. */
export async function layOutInstaller(folder: string, { executable }: Contents): Promise<void> {
  await mkdir(join(folder, "lib"), { recursive: true });
  await copyWithMode(executable, join(folder, "proa"), 0o755);
  await copyWithMode(join(root, "scripts/install.sh"), join(folder, "install.sh"), 0o755);
  for (const name of LIBRARIES) {
    await copyWithMode(join(root, `scripts/lib/${name}.sh`), join(folder, `lib/${name}.sh`), 0o644);
  }
}

export async function copyWithMode(from: string, to: string, mode: number): Promise<void> {
  await copyFile(from, to, constants.COPYFILE_FICLONE);
  await chmod(to, mode);
}
