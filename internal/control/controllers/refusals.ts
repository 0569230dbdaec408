import { hasCause, StatusError } from "../../api/status.ts";

/** Whether the write surely did not happen. After a lost connection or a server's error, it may have, or may yet. */
export function wasRefused(error: unknown): boolean {
  return error instanceof StatusError && error.code >= 400 && error.code < 500 && error.code !== 408;
}

/** Whether a create failed because its namespace is on its way out, or gone. Nothing is left to do there. */
export function isNamespaceGoing(error: unknown): boolean {
  const isGone = error instanceof StatusError && error.code === 404 && error.details?.kind === "namespaces";
  return isGone || hasCause(error, "NamespaceTerminating");
}

export async function unlessNamespaceIsGoing(create: Promise<unknown>): Promise<void> {
  try {
    await create;
  } catch (error) {
    if (!isNamespaceGoing(error)) throw error;
  }
}
