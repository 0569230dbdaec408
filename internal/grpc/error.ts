// In the order of their numbers.
const CODES = [
  "OK",
  "Canceled",
  "Unknown",
  "InvalidArgument",
  "DeadlineExceeded",
  "NotFound",
  "AlreadyExists",
  "PermissionDenied",
  "ResourceExhausted",
  "FailedPrecondition",
  "Aborted",
  "OutOfRange",
  "Unimplemented",
  "Internal",
  "Unavailable",
  "DataLoss",
  "Unauthenticated",
] as const;

export type GrpcCode = (typeof CODES)[number];

/** A call that the peer refused or that never reached it. The message is as Go prints it, which users search for. */
export class GrpcError extends Error {
  override readonly name = "GrpcError";
  readonly code: GrpcCode;
  /** What the peer said. */
  readonly details: string;

  constructor(codeOrNumber: GrpcCode | number, details: string) {
    const code = typeof codeOrNumber === "number" ? (CODES[codeOrNumber] ?? "Unknown") : codeOrNumber;
    super(`rpc error: code = ${code} desc = ${details}`);
    this.code = code;
    this.details = details;
  }

  get codeNumber(): number {
    return CODES.indexOf(this.code);
  }
}

export function isGrpcError(error: unknown, ...codes: GrpcCode[]): error is GrpcError {
  return error instanceof GrpcError && codes.includes(error.code);
}
