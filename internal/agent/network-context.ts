import type { Node } from "../api/generated/core-v1.ts";
import type { Informer, InformerDeps, Informers } from "../client/informer.ts";
import type { Uplink } from "../net/uplink.ts";
import type { AgentConfig } from "./config.ts";
import type { ServiceView } from "./proxy/service-view.ts";

export type Round = () => unknown;

/** What the parts of a node's network share. */
export interface NetworkContext extends InformerDeps {
  config: AgentConfig;
  uplink: Uplink;
  /** Set where the client may have no more rights than upstream's proxy. */
  isForeign?: boolean;
  informers: Informers;
  nodes: Informer<Node>;
  view: ServiceView;
  /** Has the event `flush` when the host's own table has been found gone, which is a sign that more has. */
  flushes: EventTarget;
  /** Has it called every few seconds, for faults that nothing announces. It must cost next to nothing. */
  patrol(round: Round): void;
  /** Has it called after a change of the host's links, addresses, routes or forwarding, and once a minute. */
  onHostChange(round: Round): void;
}

export const POD_BRIDGE = "cni0";
export const RETRY = { initialMs: 100, maxMs: 30_000 };
