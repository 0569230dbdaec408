import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Clock } from "../clock/clock.ts";
import { explainWriteError } from "../errors/explain.ts";
import { createLogger, type LogFormat, type Logger } from "./logger.ts";

export interface LogSettings {
  debug: boolean;
  format: LogFormat;
  file: string | undefined;
  usesStderr: boolean;
}

/** Past this the file becomes `FILE.1`, in place of the last one. */
export const MAX_LOG_BYTES = 50 * 1024 * 1024;

/** The log of a server or an agent. */
export function openLog({ debug, format, file, usesStderr }: LogSettings, clock: Clock): Logger {
  if (file !== undefined) create(file);
  const write = (line: string): void => {
    const isInFile = file !== undefined && append(file, line);
    if (usesStderr || !isInFile) process.stderr.write(line);
  };
  return createLogger({ clock, write, debug, format });
}

function create(file: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, "", { mode: 0o600 });
  } catch (cause) {
    throw explainWriteError(cause, `the log ${file}`, "--log");
  }
}

// Opened for each line, so that logrotate may move it. A full disk must not end the cluster.
function append(file: string, line: string): boolean {
  try {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(file, `${file}.1`);
    appendFileSync(file, line, { mode: 0o600 });
    return true;
  } catch {
    return false;
  }
}
