import { describe, expect, test } from "vitest";
import { RESOURCE_CLAIMS } from "../../internal/api/generated/resource-v1.ts";
import { VOLUME_ATTACHMENTS } from "../../internal/api/generated/storage-v1.ts";
import { Client } from "../../internal/client/client.ts";
import { HttpTransport } from "../../internal/client/http/transport.ts";
import { Informer } from "../../internal/client/informer.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { httpClients } from "../support/http-clients.ts";
import { fullRun, openNetwork, startProa, startUpstream } from "../support/index.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { CLAIMS, Claims, startScheduler, VOLUMES } from "../support/scenario-claims.ts";
import { NO_HEARTBEATS, startControllers } from "../support/scenario-controllers.ts";
import { killable } from "../support/scenario-kills.ts";
import { expectExactLives } from "./claim-life.suite.ts";
import { claimScenarios, startStandIns } from "./claims.suite.ts";

async function openUpstream(running, parts) {
  const host = await running.use(await openNetwork()).addHost();
  // Upstream's binder offers a new volume to waiting claims only on its period.
  const controllers = {
    "node-monitor-grace-period": "24h",
    "node-startup-grace-period": "24h",
    "pvclaimbinder-sync-period": "1s",
  };
  // Its scheduler can miss that a volume has come, and by default then waits for five minutes.
  const scheduler = { "pod-max-in-unschedulable-pods-duration": "1s" };
  const upstream = await startUpstream(host, {
    parts: ["etcd", "apiserver", ...parts],
    flags: { controllers, scheduler },
  });
  const { url, tls } = await upstream.connect();
  return (headers = {}) =>
    new Client(new HttpTransport({ server: url, ...tls }, { "user-agent": "scenarios", ...headers }));
}

describe.runIf(fullRun)("all upstream", () => {
  claimScenarios(async (running) => (await openUpstream(running, ["controllers", "scheduler"]))());
});

describe.runIf(fullRun)("proa on upstream's API server", () => {
  claimScenarios(async (running) => {
    const clientWith = await openUpstream(running, []);
    const clientFor = ({ username }) => clientWith({ "impersonate-user": username });
    running.use(startControllers(clientFor));
    running.use(startScheduler(clientFor));
    return clientWith();
  });
});

async function openProa(running) {
  const host = await running.use(await openNetwork()).addHost();
  const quiet = NO_HEARTBEATS.map((it) => `--kube-controller-manager-arg=${it}`);
  return await startProa(host, { flags: ["--disable-agent", "--disable=local-storage", ...quiet] });
}

describe.runIf(fullRun)("the executable", () => {
  claimScenarios(async (running) => httpClients(await (await openProa(running)).connect()).client);
});

test.runIf(fullRun)(
  "volumes and a device live exact lives through a kill at each change",
  { timeout: 600_000 },
  async () => {
    await using running = new AsyncDisposableStack();
    const proa = await openProa(running);
    const seen = new Set();
    const server = await killable(proa, (resource, { object }) => {
      const isStep = [CLAIMS, VOLUMES, VOLUME_ATTACHMENTS, RESOURCE_CLAIMS].includes(resource);
      if (isStep && !seen.has(object.metadata.resourceVersion) && !server.isDown) void server.kill();
      if (isStep) seen.add(object.metadata.resourceVersion);
    });
    const { client } = server;
    // A plain watch would end at the first kill.
    const record = async (resource) => {
      const [changes, informer] = [[], new Informer({ client, clock: systemClock, log: silentLogger }, resource)];
      informer.subscribe(({ old, current, object }) => {
        changes.push({ type: current ? (old ? "MODIFIED" : "ADDED") : "DELETED", object });
      });
      return { ...startPart((signal) => informer.run(signal)), seen: async () => changes };
    };
    const disks = await startStandIns(running, client);
    await expectExactLives(new Claims(await Scenario.open(client)), disks, record);
    await server.restarting;
    expect(server.kills).toBeGreaterThan(10);
    expect(await proa.log()).not.toContain(" ERROR ");
  },
);
