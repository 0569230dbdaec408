import type { Status } from "../../../api/generated/meta-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { badRequestError, StatusError } from "../../../api/status.ts";

/** Where a paged list goes on. The token has upstream's form, so that it works across a mix of servers. */
export interface Continuation {
  /** `NEWEST` once the list has given up being consistent. */
  revision: number;
  /** The first key of the next page, within the list's namespace. */
  start: string;
}

export const NEWEST = -1;
const DOT_SEGMENT = /(?:^|\/)\.\.?(?:\/|$)/;
const TOKEN_VERSION = "meta.k8s.io/v1";

export function formatContinueToken({ revision, start }: Continuation): string {
  return Buffer.from(JSON.stringify({ v: TOKEN_VERSION, rv: revision, start: `/${start}` })).toString("base64url");
}

export function parseContinueToken(token: string): Continuation {
  try {
    const fields: unknown = JSON.parse(Buffer.from(token, "base64url").toString());
    if (isRecord(fields) && fields.v === TOKEN_VERSION && typeof fields.start === "string" && fields.start !== "") {
      const revision = Number(fields.rv);
      const start = fields.start.replace(/^\//, "");
      if (Number.isSafeInteger(revision) && revision !== 0 && !DOT_SEGMENT.test(start)) {
        return { revision: Math.max(revision, NEWEST), start };
      }
    }
  } catch {
    // Refused below, like any other text that is no token.
  }
  throw badRequestError("invalid continue token: pass on metadata.continue from the last page, unchanged");
}

/** Offers a token that goes on from the same key, in the objects as they are now. */
export class ContinuationExpiredError extends StatusError {
  readonly #token: string;

  constructor({ start }: Continuation) {
    const advice = "list again from the start, or use this answer's token to go on without a consistent snapshot";
    super(410, "Expired", `The provided continue parameter is too old to display a consistent list result: ${advice}`);
    this.#token = formatContinueToken({ revision: NEWEST, start });
  }

  override toStatus(): Status {
    return { ...super.toStatus(), metadata: { continue: this.#token } };
  }
}
