import { afterAll, beforeAll, describe } from "vitest";
import type { Client } from "../../internal/client/client.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { addSimulatedNodes, runSimulatedNodes } from "../support/simulated-nodes.ts";
import { clusterScenarios } from "./cluster.suite.ts";
import { cronJobScenarios } from "./cron-job.suite.ts";
import { daemonSetScenarios } from "./daemon-set.suite.ts";
import { deploymentScenarios } from "./deployment.suite.ts";
import { endpointSliceScenarios } from "./endpoint-slice.suite.ts";
import { garbageCollectorScenarios } from "./garbage-collector.suite.ts";
import { indexedJobScenarios } from "./indexed-job.suite.ts";
import { jobScenarios } from "./job.suite.ts";
import { namespaceScenarios } from "./namespace.suite.ts";
import { policyStatusScenarios } from "./policy-status.suite.ts";
import { replicaSetScenarios } from "./replica-set.suite.ts";
import { statefulSetScenarios } from "./stateful-set.suite.ts";

/** What any Kubernetes does. `start` brings up an API server with controllers, and returns an administrator. */
export function scenarios(start: (running: AsyncDisposableStack) => Promise<Client>): void {
  const running = new AsyncDisposableStack();
  let client: Client;
  beforeAll(async () => {
    client = await start(running);
    await addSimulatedNodes(client);
    running.use(startPart((signal) => runSimulatedNodes(client, signal)));
  });
  afterAll(() => running.disposeAsync());

  const open = () => Scenario.open(client);
  describe("ReplicaSet", () => replicaSetScenarios(open));
  describe("Deployment", () => deploymentScenarios(open));
  describe("StatefulSet", () => statefulSetScenarios(open));
  describe("DaemonSet", () => daemonSetScenarios(open));
  describe("Job", () => jobScenarios(open));
  describe("Indexed Job", () => indexedJobScenarios(open));
  describe("CronJob", () => cronJobScenarios(open));
  describe("EndpointSlice", () => endpointSliceScenarios(open));
  describe("garbage collector", () => garbageCollectorScenarios(open));
  describe("Namespace", () => namespaceScenarios(open));
  describe("cluster", () => clusterScenarios(open));
  describe("policy status", () => policyStatusScenarios(open));
}
