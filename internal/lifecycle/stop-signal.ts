import type { Logger } from "../log/logger.ts";

/** Aborts on the first SIGTERM or SIGINT. A second one ends the process at once, which loses nothing acknowledged. */
export function stopSignal(log: Logger, notice = "stopping; pods keep running"): AbortSignal {
  const stop = new AbortController();
  const onSignal = (name: NodeJS.Signals): void => {
    if (stop.signal.aborted) process.exit(1);
    log.info(notice, { signal: name });
    stop.abort(new Error(`stopped by ${name}`));
  };
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
  // A promise that lost its owner is a bug to report, but no reason to take a cluster's control plane down.
  process.on("unhandledRejection", (error) => log.error("an error went unhandled", { error }));
  return stop.signal;
}
