import type { ClusterSettings } from "../config/agent-config.ts";

/** How a node joins, on the API server's port. */

export const CA_PATH = "/cacerts";
export const JOIN_PREFIX = "/v1-proa/";
export const JOIN_PATH = `${JOIN_PREFIX}join`;
export const TUNNEL_PATH = `${JOIN_PREFIX}tunnel`;
/** Where a further server asks for the cluster's keys. */
export const SERVER_JOIN_PATH = `${JOIN_PREFIX}join-server`;
/** Where a server asks another for a connection through a tunnel that ends there. */
export const RELAY_PATH = `${JOIN_PREFIX}relay`;
/** After this upgrade the roles turn round: the server speaks HTTP/2 to the node, and each CONNECT is one connection. */
export const TUNNEL_PROTOCOL = "proa-tunnel";
export const NODE_PASSWORD_HEADER = "x-proa-node-password";
/** In the API server's certificate and in no node's, so an agent can check it whatever address it calls. */
export const SERVER_NAME = "kubernetes";

/** The kubelet's client, the network's client, and the kubelet's port. */
export const NODE_KEYS = ["kubelet", "network", "serving"] as const;
export type NodeKeys = Record<(typeof NODE_KEYS)[number], string>;

export interface JoinRequest {
  nodeName: string;
  addresses: string[];
  /** In PEM. The private halves never leave the node. */
  publicKeys: NodeKeys;
}

export interface JoinAnswer {
  certificates: NodeKeys;
  clientCa: string;
  settings: ClusterSettings;
}

export interface ServerJoinRequest {
  /** Those that must be the same on every server. */
  settings: Record<string, string>;
}

export interface ServerJoinAnswer {
  /** Sealed by the server's token, in base64. */
  keys: string;
  peerUrls: string[];
}

export const TUNNEL_OPTIONS = {
  // In megabytes. Each stream that nobody reads holds a window's worth.
  maxSessionMemory: 256,
  settings: { initialWindowSize: 256 * 1024 },
};
/** Far above a stream's window, so that streams which nobody reads cannot stop the others. */
export const TUNNEL_WINDOW_BYTES = 2 ** 30;
