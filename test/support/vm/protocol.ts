// The test process and the agent speak HTTP/2 over one serial line, for its many streams with flow control.
import type { ProgramError, RunOptions, RunResult } from "../../../internal/process/run.ts";

/** The body is a `RunRequest` and the answer a `RunAnswer`, both as `node:v8` serializes them. */
export const RUN_PATH = "/run";
/** Followed by a port of the guest's loopback. The stream is then the connection. */
export const CONNECT_PATH = "/connect/";

export interface RunRequest {
  program: string;
  args: readonly string[];
  options: Omit<RunOptions, "signal" | "clock">;
}

export type RunAnswer =
  { result: RunResult } | { failure: Pick<ProgramError, "message" | "kind" | "exitCode" | "stderr"> };
