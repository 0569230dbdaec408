import type { IncomingMessage, ServerResponse } from "node:http";
import type { Clock } from "../../clock/clock.ts";
import type { Upgrade } from "../../streams/upgrade.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { NodePods } from "./pods.ts";

export interface NodeParts {
  pods: NodePods;
  runtime: Pick<Runtime, "cri" | "subscribe">;
  clock: Clock;
}

/** One admitted request. A handler refuses it by throwing a `StatusError`, whose message is sent as plain text. */
export interface Exchange extends NodeParts {
  request: IncomingMessage;
  query: URLSearchParams;
  response: ServerResponse;
  upgrade?: Upgrade;
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
}

/** What a URL names. */
export interface Target {
  namespace: string;
  name: string;
  uid?: string;
  container: string;
}
