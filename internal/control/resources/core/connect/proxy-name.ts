import { badRequestError } from "../../../../api/status.ts";

export interface ProxyName {
  isHttps: boolean;
  name: string;
  /** A number, the name of a Service's port, or empty. */
  port: string;
}

/** Reads `NAME`, `NAME:PORT` or `SCHEME:NAME:PORT`. */
export function splitProxyName(kind: "pod" | "service" | "node", nameInUrl: string): ProxyName {
  const parts = nameInUrl.split(":");
  const [scheme = "", name = "", port = "", ...extra] = parts.length < 3 ? ["", ...parts] : parts;
  const isPortValid = kind === "service" || (/^\d*$/.test(port) && Number(port) <= 65535);
  if (!["", "http", "https"].includes(scheme) || name === "" || extra.length > 0 || !isPortValid) {
    throw badRequestError(`invalid ${kind} request ${JSON.stringify(nameInUrl)}`);
  }
  return { isHttps: scheme === "https", name, port };
}
