import { hasCode, messageOf } from "../../errors/inspect.ts";
import { StoreError } from "../store.ts";
import { hasSqliteCode } from "./connection.ts";

/** A StoreError as plain data, since an error loses its class and fields between threads. */
export type Failure = Pick<StoreError, "code" | "message" | "compactedRevision">;

export function toFailure(error: unknown): Failure {
  const { code, message, compactedRevision } = toStoreError(error);
  return { code, message, compactedRevision };
}

export function fromFailure({ code, message, compactedRevision }: Failure): StoreError {
  return new StoreError(code, message, { compactedRevision });
}

export function toStoreError(cause: unknown): StoreError {
  if (cause instanceof StoreError) return cause;
  if (hasSqliteCode(cause, "SQLITE_FULL") || hasCode(cause, "ENOSPC", "EDQUOT")) return diskFullError(cause);
  return new StoreError("Unavailable", `the store's database failed: ${messageOf(cause)}`, { cause });
}

export function diskFullError(cause?: unknown): StoreError {
  return new StoreError("NoSpace", "the disk that holds the data directory is full: free some space", { cause });
}

export function closedError(): StoreError {
  return new StoreError("Unavailable", "the store is closed");
}
