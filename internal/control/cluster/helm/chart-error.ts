/** Why a HelmChart cannot be carried out, for its conditions. The message names the cause and the fix. */
export class ChartError extends Error {
  override readonly name = "ChartError";
  readonly reason:
    | "InvalidSpec"
    | "MissingInput"
    | "HelmNotFound"
    | "HelmCannotRun"
    | "FetchFailed"
    | "InstallFailed"
    | "UninstallFailed"
    | "ReleaseBusy"
    | "Aborted";

  constructor(reason: ChartError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }

  /** Whether only a change to an object mends it, and so nothing is gained by trying again. */
  get awaitsChange(): boolean {
    return this.reason === "InvalidSpec";
  }

  /** Whether helm itself ran and failed, which is what `backOffLimit` counts. */
  get isFailedRun(): boolean {
    return this.reason === "FetchFailed" || this.reason === "InstallFailed";
  }
}
