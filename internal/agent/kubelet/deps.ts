import type { EventRecorder } from "../../client/event-recorder.ts";
import type { InformerDeps } from "../../client/informer.ts";
import type { AgentConfig } from "../config.ts";
import type { PreparedHost } from "../host/prepare.ts";
import type { NodeNetwork } from "../network.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { KubeletMetrics } from "./metrics/recorder.ts";

export interface KubeletDeps extends InformerDeps {
  config: AgentConfig;
  host: PreparedHost;
  runtime: Runtime;
  network: Pick<NodeNetwork, "uplink" | "podMtu" | "admit">;
  events: EventRecorder;
  metrics: KubeletMetrics;
}
