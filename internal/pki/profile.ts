/** A `peer` both serves and calls. */
export const USAGES = ["server", "client", "peer"] as const;

/** What a certificate that is not a CA's must say. */
export interface LeafProfile {
  usage: (typeof USAGES)[number];
  commonName: string;
  organizations?: readonly string[];
  /** DNS names and IP addresses. */
  names?: readonly string[];
}

export const SERVER_AUTH_OID = "1.3.6.1.5.5.7.3.1";
export const CLIENT_AUTH_OID = "1.3.6.1.5.5.7.3.2";
export const USAGE_OIDS = {
  server: [SERVER_AUTH_OID],
  client: [CLIENT_AUTH_OID],
  peer: [SERVER_AUTH_OID, CLIENT_AUTH_OID],
};
