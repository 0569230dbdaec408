import { describeFieldError, type FieldError } from "./field-error.ts";
import type { Status, StatusDetails } from "./generated/meta-v1.ts";
import { groupResourceOf, type Resource } from "./object.ts";

/** A refusal by the API. The server throws it and answers with its `Status`; the Client throws it again. */
export class StatusError extends Error {
  override readonly name = "StatusError";
  readonly code: number;
  readonly reason: string;
  readonly details: StatusDetails | undefined;

  constructor(code: number, reason: string, message: string, details?: StatusDetails) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  static fromStatus({ code = 500, reason = "", message = "", details }: Status): StatusError {
    return new StatusError(code, reason, message, details);
  }

  toStatus(): Status {
    const { message, reason, details, code } = this;
    const failure = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure" };
    return { ...failure, message, reason: reason || undefined, details, code };
  }
}

export function hasReason(error: unknown, ...reasons: string[]): error is StatusError {
  return error instanceof StatusError && reasons.includes(error.reason);
}

export function hasCause(error: unknown, cause: string): boolean {
  return error instanceof StatusError && (error.details?.causes ?? []).some(({ reason }) => reason === cause);
}

/** The call's result, or undefined if the API refused it for one of these reasons. */
export async function ignoring<T>(reasons: string | string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasReason(error, ...[reasons].flat())) return undefined;
    throw error;
  }
}

type Named = Pick<Resource, "group" | "plural">;

function about(resource: Named, name: string, code: number, reason: string, message: string): StatusError {
  const details = { name: name || undefined, group: resource.group || undefined, kind: resource.plural || undefined };
  return new StatusError(code, reason, message, details);
}

function subject(resource: Named, name: string): string {
  return name === "" ? groupResourceOf(resource) : `${groupResourceOf(resource)} ${JSON.stringify(name)}`;
}

export function notFoundError(resource: Named, name: string): StatusError {
  return about(resource, name, 404, "NotFound", `${subject(resource, name)} not found`);
}

export function alreadyExistsError(resource: Named, name: string): StatusError {
  return about(resource, name, 409, "AlreadyExists", `${subject(resource, name)} already exists`);
}

export function conflictError(resource: Named, name: string, why: string): StatusError {
  return about(resource, name, 409, "Conflict", `Operation cannot be fulfilled on ${subject(resource, name)}: ${why}`);
}

export function forbiddenError(resource: Named, name: string, why: string): StatusError {
  const message = resource.plural === "" ? `forbidden: ${why}` : `${subject(resource, name)} is forbidden: ${why}`;
  return about(resource, name, 403, "Forbidden", message);
}

// A small request can break a rule many thousand times, and the answer must not multiply it.
const MAX_CAUSES = 500;
const MAX_QUOTED_LENGTH = 4096;

export function invalidError(
  { group, kind }: Pick<Resource, "group" | "kind">,
  wholeName: string,
  errors: readonly FieldError[],
): StatusError {
  const name = wholeName.slice(0, MAX_QUOTED_LENGTH);
  const causes = errors.slice(0, MAX_CAUSES).map((error) => ({
    reason: error.type,
    message: describeFieldError(error),
    field: error.field.slice(0, MAX_QUOTED_LENGTH),
  }));
  const lines = [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))];
  if (errors.length > MAX_CAUSES) lines.push(`and ${errors.length - MAX_CAUSES} more`);
  const summary = lines.length === 1 ? lines.join("") : `[${lines.join(", ")}]`;
  const message = `${group === "" ? kind : `${kind}.${group}`} ${JSON.stringify(name)} is invalid: ${summary}`;
  return new StatusError(422, "Invalid", message, {
    name: name || undefined,
    group: group || undefined,
    kind: kind || undefined,
    causes,
  });
}

export function badRequestError(message: string): StatusError {
  return new StatusError(400, "BadRequest", message);
}

export function unauthorizedError(): StatusError {
  return new StatusError(401, "Unauthorized", "Unauthorized");
}

export function expiredError(message: string): StatusError {
  return new StatusError(410, "Expired", message);
}

export function tooLargeError(message: string): StatusError {
  return new StatusError(413, "RequestEntityTooLarge", `Request entity too large: ${message}`);
}

export function internalError(message: string): StatusError {
  return new StatusError(500, "InternalError", `Internal error occurred: ${message}`, { causes: [{ message }] });
}

export function unavailableError(message: string): StatusError {
  return new StatusError(503, "ServiceUnavailable", message);
}
