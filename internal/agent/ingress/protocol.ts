import type { Site } from "../../routing/sites.ts";

/** What the agent and its ingress process say to each other, one line of JSON each. */

/** Each part that is there replaces the last. */
export interface Orders {
  routes?: Routes;
  /** For each `targetKey`: `host:port` of those who take new requests. */
  endpoints?: Record<string, string[]>;
  /** Stop listening, finish what is under way, and end. */
  retire?: true;
}

export interface Routes {
  sites: Site[];
  /** To listen on, and to call backends from. */
  addresses: string[];
  /** For a name that has no certificate. */
  fallback: { cert: string; key: string };
}

export interface Report {
  /** The first message: which program this process runs. */
  build?: string;
  /** Answers `routes`, once every port is open. */
  isListening?: true;
  problem?: string;
}
