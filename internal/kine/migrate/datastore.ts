import type { Clock } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import type { Backend } from "../backend.ts";
import { type ExternalOptions, openExternalBackend } from "../external.ts";

/** etcd or PostgreSQL, as the operator names it. */
export type Datastore = Pick<ExternalOptions, "endpoint" | "caFile" | "certFile" | "keyFile">;

export interface Surroundings {
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
}

export function openDatastore(
  datastore: Datastore,
  { readOnly }: { readOnly: boolean },
  { clock, log, signal }: Surroundings,
): Promise<Backend> {
  return openExternalBackend({ ...datastore, readOnly, clock, log }, signal);
}

/** Whether a read-only opening found PostgreSQL without the database or the tables, which any other would make. */
export function isNotMadeYet(error: unknown): boolean {
  return error instanceof OperatorError && / holds no cluster\n|: database ".*" does not exist\n/.test(error.message);
}
