import { afterAll, beforeAll, describe } from "vitest";
import type { Client } from "../../internal/client/client.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { Claims } from "../support/scenario-claims.ts";
import { runSimulatedNodes } from "../support/simulated-nodes.ts";
import { addStorageNode, NODE_A, NODE_B, runSimulatedDriver } from "../support/simulated-storage.ts";
import { attachmentScenarios } from "./attachments.suite.ts";
import { bindingScenarios } from "./binding.suite.ts";
import { deviceScenarios } from "./devices.suite.ts";
import { volumePlacementScenarios } from "./volume-placement.suite.ts";

/** Two nodes whose kubelets are simulated, and a CSI driver's sidecars. Returns the driver's disks. */
export async function startStandIns(running: AsyncDisposableStack, client: Client): Promise<Set<string>> {
  const disks = new Set<string>();
  for (const name of [NODE_A, NODE_B]) await addStorageNode(client, name);
  running.use(startPart((signal) => runSimulatedNodes(client, signal, { binds: false })));
  running.use(startPart((signal) => runSimulatedDriver(client, disks, signal)));
  return disks;
}

/** What any Kubernetes does about volumes and devices. `start` brings up an API server, controllers and a scheduler. */
export function claimScenarios(start: (running: AsyncDisposableStack) => Promise<Client>): void {
  const running = new AsyncDisposableStack();
  let client: Client;
  let disks: Set<string>;
  beforeAll(async () => {
    client = await start(running);
    disks = await startStandIns(running, client);
  });
  afterAll(() => running.disposeAsync());

  const open = async () => {
    const c = new Claims(await Scenario.open(client));
    return { c, s: c.s, disks };
  };
  describe("binding", () => bindingScenarios(open));
  describe("placement by volumes", () => volumePlacementScenarios(open));
  describe("attachments", () => attachmentScenarios(open));
  describe("devices", () => deviceScenarios(open));
}
