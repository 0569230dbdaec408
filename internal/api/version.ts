/** The release of Kubernetes that proa implements. Charts parse `minor`, so it stays a plain number. */
export const KUBERNETES_VERSION = { major: "1", minor: "34", gitVersion: "v1.34.3+proa1" };

/** The machine's architecture, by Go's name for it. */
export const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;
