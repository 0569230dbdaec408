import { afterAll, beforeAll, describe } from "vitest";
import type { Client } from "../../internal/client/client.ts";
import type { SetMetrics } from "../support/metrics-stand-in.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { addSimulatedNodes, runSimulatedNodes } from "../support/simulated-nodes.ts";
import { autoscalerScenarios } from "./autoscaler.suite.ts";
import { certificateScenarios } from "./certificates.suite.ts";
import { disruptionScenarios } from "./disruption.suite.ts";
import { endpointsScenarios } from "./endpoints.suite.ts";
import { nodeLifecycleScenarios } from "./node-lifecycle.suite.ts";
import { podRemovalScenarios } from "./pod-removal.suite.ts";
import { resourceQuotaScenarios } from "./resource-quota.suite.ts";
import { serviceCidrScenarios } from "./service-cidr.suite.ts";
import { tokenScenarios } from "./token.suite.ts";
import { volumeProtectionScenarios } from "./volume-protection.suite.ts";

/** Brings up an API server, and controllers with these flags. */
type Start = (
  running: AsyncDisposableStack,
  flags: Record<string, string>,
) => Promise<{ client: Client; setMetrics: SetMetrics }>;

/** What any Kubernetes does about nodes, quotas, budgets, endpoints, tokens and autoscalers. */
export function clusterControllerScenarios(start: Start): void {
  const useCluster = (flags, prepare = async (_running, _client) => {}) => {
    const running = new AsyncDisposableStack();
    const cluster = { open: () => Scenario.open(cluster.client) };
    beforeAll(async () => {
      Object.assign(cluster, await start(running, flags));
      await prepare(running, cluster.client);
    });
    afterAll(() => running.disposeAsync());
    return cluster;
  };

  describe("with simulated nodes:", () => {
    const flags = {
      "node-monitor-grace-period": "24h",
      "node-startup-grace-period": "24h",
      "horizontal-pod-autoscaler-sync-period": "250ms",
      "horizontal-pod-autoscaler-downscale-stabilization": "1h",
    };
    const cluster = useCluster(flags, async (running, client) => {
      await addSimulatedNodes(client);
      running.use(startPart((signal) => runSimulatedNodes(client, signal)));
    });
    describe("Endpoints", () => endpointsScenarios(cluster.open));
    describe("ResourceQuota", () => resourceQuotaScenarios(cluster.open));
    describe("PodDisruptionBudget", () => disruptionScenarios(cluster.open));
    describe("token Secrets", () => tokenScenarios(cluster.open));
    describe("certificates and bootstrap tokens", () => certificateScenarios(cluster.open));
    describe("volume protection", () => volumeProtectionScenarios(cluster.open));
    describe("ServiceCIDR", () => serviceCidrScenarios(cluster.open));
    describe("HorizontalPodAutoscaler", () => autoscalerScenarios(cluster));
  });

  describe("with nodes that fail:", () => {
    const { open } = useCluster({
      "node-monitor-period": "250ms",
      "node-monitor-grace-period": "3s",
      "node-startup-grace-period": "3s",
      "node-eviction-rate": "10",
      "terminated-pod-gc-threshold": "2",
    });
    describe("node lifecycle", () => nodeLifecycleScenarios(open));
    describe("pod removal", () => podRemovalScenarios(open));
  });
}
