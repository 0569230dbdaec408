import { describe } from "vitest";
import { Client } from "../../internal/client/client.ts";
import { HttpTransport } from "../../internal/client/http/transport.ts";
import { httpClients } from "../support/http-clients.ts";
import { fullRun, openNetwork, startProa, startUpstream } from "../support/index.ts";
import { startScheduler } from "../support/scenario-claims.ts";
import { NO_HEARTBEATS, startControllers } from "../support/scenario-controllers.ts";
import { claimScenarios } from "./claims.suite.ts";

async function openUpstream(running, parts) {
  const host = await running.use(await openNetwork()).addHost();
  // Upstream's binder offers a new volume to waiting claims only on its period.
  const controllers = {
    "node-monitor-grace-period": "24h",
    "node-startup-grace-period": "24h",
    "pvclaimbinder-sync-period": "1s",
  };
  const upstream = await startUpstream(host, { parts: ["etcd", "apiserver", ...parts], flags: { controllers } });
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

describe.runIf(fullRun)("the executable", () => {
  claimScenarios(async (running) => {
    const host = await running.use(await openNetwork()).addHost();
    const quiet = NO_HEARTBEATS.map((it) => `--kube-controller-manager-arg=${it}`);
    const proa = await startProa(host, { flags: ["--disable-agent", "--disable=local-storage", ...quiet] });
    return httpClients(await proa.connect()).client;
  });
});
