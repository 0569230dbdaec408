import type { Limits } from "./core/types.ts";

const MIB = 1024 * 1024;

export const TICK_MS = 100;

// The timing is etcd's. A server's event loop also serves the API, and may be busy for some hundred milliseconds.
export const LIMITS: Limits = {
  electionTicks: 10,
  requestTicks: 50,
  batchBytes: MIB / 2,
  windowBytes: 8 * MIB,
  tailBytes: 2 * MIB,
  backlogBytes: 64 * MIB,
};

export const ELECTION_MS = LIMITS.electionTicks * TICK_MS;
export const REQUEST_MS = LIMITS.requestTicks * TICK_MS;

export const MAX_COMMAND_BYTES = 16 * MIB;
export const MAX_FRAME_BYTES = MAX_COMMAND_BYTES + MIB;
/** The log is truncated each time that this much has been applied. */
export const TRUNCATION_BYTES = 4 * MIB;
/** A write that is in the log must be applied before any read goes on, so none is taken without room for that. */
export const RESERVED_DISK_BYTES = 16 * MIB;
