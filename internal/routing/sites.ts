import { gunzipSync, gzipSync } from "node:zlib";

/**
 * What the server makes of Ingresses and Gateways, and every node's ingress serves. It travels in Secrets, so that a node
 * gets the keys that it needs and no right to read any others.
 */

/** All that one host name has on one port. */
export interface Site {
  /** The port that clients call. */
  port: number;
  /** The one that the ingress listens on for it. */
  listenPort: number;
  isTls: boolean;
  /** A name, `*.` and a suffix, or empty for any. */
  hostname: string;
  certificate?: { cert: string; key: string };
  /** The first that matches is used. */
  rules: Rule[];
}

export interface Rule extends Filters {
  match: Match;
  backends: WeightedBackend[];
  /** Answers with this at once. */
  status?: number;
  timeoutMs?: number;
}

export interface Match {
  path?: TextMatch | { prefix: string };
  method?: string;
  headers?: ({ name: string } & TextMatch)[];
  query?: ({ name: string } & TextMatch)[];
  isGrpc?: boolean;
  /** An Ingress's wildcard stands for one label only. */
  isSingleLabel?: boolean;
}

/** A pattern is RE2, and must match the whole text. */
export type TextMatch = { exact: string } | { pattern: string };

export interface Filters {
  requestHeaders?: HeaderChanges;
  responseHeaders?: HeaderChanges;
  rewrite?: { hostname?: string; path?: PathChange };
  redirect?: { scheme?: string; hostname?: string; port?: number; path?: PathChange; statusCode?: number };
}

export interface HeaderChanges {
  set?: { name: string; value: string }[];
  add?: { name: string; value: string }[];
  remove?: string[];
}

export interface PathChange {
  replaceFullPath?: string;
  replacePrefixMatch?: string;
}

export interface WeightedBackend extends Pick<Filters, "requestHeaders" | "responseHeaders"> {
  weight: number;
  /** Unset where the reference is broken: its share of the requests gets `status`. */
  target?: Target;
  status?: number;
}

export interface Target {
  /** `namespace/name` */
  service: string;
  portName: string;
  isHttp2: boolean;
  /** Without `hostname` the certificate is not checked. Without `ca` it is checked against the public roots. */
  tls?: { hostname?: string; ca?: string };
}

export const SITES_KEY = "sites.json.gz";
const MAX_DECODED_BYTES = 64 * 1024 * 1024;

export function targetKey({ service, portName }: Target): string {
  return `${service}:${portName}`;
}

export function encodeSites(json: string): string {
  return gzipSync(json).toString("base64");
}

export function decodeSites(base64: string): Site[] {
  return JSON.parse(gunzipSync(Buffer.from(base64, "base64"), { maxOutputLength: MAX_DECODED_BYTES }).toString());
}
