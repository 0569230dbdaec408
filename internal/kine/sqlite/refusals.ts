import { dirname } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";

/** The files cannot be read as a store. Of the refusals, only this one is mended by restoring a backup. */
export class DamagedDatabaseError extends OperatorError {
  constructor(path: string, reason: string) {
    const directory = dirname(path);
    super(`the database ${path} is damaged: ${reason}`, {
      fix: `move ${directory} aside and restore it from a backup; without that directory, proa starts an empty cluster`,
    });
  }
}

export class NewerFormatError extends OperatorError {
  constructor(path: string, format: number, newestKnown: number) {
    super(`${path} is in format ${format}, and this proa reads none after format ${newestKnown}`, {
      fix: "run the newer proa that wrote it, or restore a backup from before the upgrade",
    });
  }
}

export class DirectoryLockedError extends OperatorError {
  constructor(directory: string, cause: unknown) {
    super(`another proa is already using ${directory}`, {
      fix: 'stop it first ("lslocks" shows its process), or give this one its own --data-dir',
      cause,
    });
  }
}
