import { join } from "node:path";
import { explainWriteError } from "../errors/explain.ts";
import { hasCode, messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { makeDirectoryDurably, removeLeftovers, writeFileDurably } from "../files/durable.ts";
import { readTextIfPresent } from "../files/read.ts";
import type { Credential } from "./credential.ts";

/** The PEM files under `server/tls`, with each failure explained. */
export class TlsDirectory {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  pathOf(file: string): string {
    return join(this.path, file);
  }

  /** Makes the directory, or this folder in it, and clears both of half-written files. */
  async prepare(folder = "."): Promise<void> {
    try {
      await makeDirectoryDurably(this.pathOf(folder), { mode: 0o700 });
      await Promise.all([this.path, this.pathOf(folder)].map(removeLeftovers));
    } catch (cause) {
      throw explainWriteError(cause, `the certificates in ${this.path}`, "--data-dir");
    }
  }

  async read(file: string): Promise<string | undefined> {
    try {
      const text = await readTextIfPresent(this.pathOf(file));
      return text?.replaceAll("\ufeff", "").replaceAll("\r\n", "\n");
    } catch (cause) {
      const fix = hasCode(cause, "EACCES") ? "run proa as the user who owns it" : "check that file and its disk";
      throw new OperatorError(`cannot read ${this.pathOf(file)}: ${messageOf(cause)}`, { fix, cause });
    }
  }

  /** A power cut between the two leaves a pair that does not match, which the next start reissues. */
  async writePair(name: string, { certificate, key }: Credential): Promise<void> {
    await Promise.all([this.write(`${name}.key`, key), this.write(`${name}.crt`, certificate)]);
  }

  async write(file: string, pem: string): Promise<void> {
    try {
      await writeFileDurably(this.pathOf(file), pem, { mode: file.endsWith(".key") ? 0o600 : 0o644 });
    } catch (cause) {
      throw explainWriteError(cause, this.pathOf(file), "--data-dir");
    }
  }
}
