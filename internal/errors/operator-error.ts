/** A fault that the operator can mend. `cmd/proa` prints it without a stack and exits non-zero. */
export class OperatorError extends Error {
  override readonly name = "OperatorError";
  constructor(problem: string, options: { fix: string; cause?: unknown }) {
    super(`${problem}\n  fix: ${options.fix}`, options);
  }
}
