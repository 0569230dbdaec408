import { describe } from "vitest";
import { Client } from "../../internal/client/client.ts";
import { HttpTransport } from "../../internal/client/http/transport.ts";
import { fullRun, openNetwork, startUpstream } from "../support/index.ts";
import { lagging, startControllers } from "../support/scenario-controllers.ts";
import { faultScenarios } from "./faults.suite.ts";
import { scenarios } from "./scenarios.suite.ts";

async function openUpstream(running, parts) {
  const network = running.use(await openNetwork());
  // Simulated nodes send no heartbeats.
  const flags = { controllers: { "node-monitor-grace-period": "1h", "node-startup-grace-period": "1h" } };
  const upstream = await startUpstream(await network.addHost(), { parts: ["etcd", "apiserver", ...parts], flags });
  const { url, tls } = await upstream.connect();
  const clientWith = (headers) =>
    new Client(new HttpTransport({ server: url, ...tls }, { "user-agent": "scenarios", ...headers }));
  return { client: clientWith({}), clientFor: ({ username }) => clientWith({ "impersonate-user": username }) };
}

describe.runIf(fullRun)("all upstream", () => {
  scenarios(async (running) => (await openUpstream(running, ["controllers"])).client);
});

describe.runIf(fullRun).each([
  { name: "proa on upstream's API server", wrap: (clientFor) => clientFor },
  { name: "proa, lagging, on upstream's API server", wrap: lagging },
])("$name", ({ wrap }) => {
  scenarios(async (running) => {
    const { client, clientFor } = await openUpstream(running, []);
    running.use(startControllers(wrap(clientFor)));
    return client;
  });
});

describe.runIf(fullRun)("faults on upstream's API server", () =>
  faultScenarios((running) => openUpstream(running, [])),
);
