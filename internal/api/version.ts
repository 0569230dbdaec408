/** The release of Kubernetes that proa implements. Charts parse `minor`, so it stays a plain number. */
export const KUBERNETES_VERSION = { major: "1", minor: "34", gitVersion: "v1.34.3+proa1" };

declare const BUILT_FROM: { gitCommit: string; gitTreeState: string; buildDate: string } | undefined;

/** The commit that the executable was built from, and that commit's date. Empty where the build had no git checkout. */
export const SOURCE =
  typeof BUILT_FROM === "undefined" ? { gitCommit: "", gitTreeState: "", buildDate: "" } : BUILT_FROM;

/** The machine's architecture, by Go's name for it. */
export const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;
