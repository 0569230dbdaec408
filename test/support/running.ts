import type { Part } from "../../internal/lifecycle/run.ts";

/** Runs a component in the background. Disposal stops it, and throws if it had failed. */
export function startPart(part: Part): AsyncDisposable {
  const stop = new AbortController();
  const running = part(stop.signal);
  return {
    [Symbol.asyncDispose]() {
      stop.abort();
      return running;
    },
  };
}
