/** What a certificate that is not a CA's must say. */
export interface LeafProfile {
  usage: "server" | "client";
  commonName: string;
  organizations?: readonly string[];
  /** DNS names and IP addresses. */
  names?: readonly string[];
}

export const USAGE_OIDS = { server: "1.3.6.1.5.5.7.3.1", client: "1.3.6.1.5.5.7.3.2" };
