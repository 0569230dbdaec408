import { type Clock, systemClock as clock } from "../../internal/clock/clock.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { stopSignal } from "../../internal/lifecycle/stop-signal.ts";
import { createLogger, type Logger, silentLogger } from "../../internal/log/logger.ts";

export interface Task {
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  print(line: string): void;
}

/** Runs a command that ends by itself. An interrupt lets it clean up first. */
export async function runTask(run: (task: Task) => Promise<void>): Promise<void> {
  const log = createLogger({ clock, write: (line) => process.stderr.write(line) });
  const signal = stopSignal(silentLogger);
  // A reader that has seen enough, such as head, must not end the work.
  process.stdout.on("error", () => {});
  try {
    await run({ clock, log, signal, print: (line) => process.stdout.write(`${line}\n`) });
  } catch (cause) {
    throw signal.aborted ? new OperatorError("interrupted", { fix: "run it again; nothing is lost", cause }) : cause;
  } finally {
    await new Promise((done) => process.stdout.write("", done));
  }
}
