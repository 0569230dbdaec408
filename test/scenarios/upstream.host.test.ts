import { describe, expect, test } from "vitest";
import {
  CONTROLLER_REVISIONS,
  DAEMON_SETS,
  DEPLOYMENTS,
  REPLICA_SETS,
  STATEFUL_SETS,
} from "../../internal/api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../internal/api/generated/batch-v1.ts";
import { PERSISTENT_VOLUME_CLAIMS, PODS } from "../../internal/api/generated/core-v1.ts";
import { Client } from "../../internal/client/client.ts";
import { HttpTransport } from "../../internal/client/http/transport.ts";
import { fullRun, openNetwork, startUpstream } from "../support/index.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { lagging, startControllers } from "../support/scenario-controllers.ts";
import { addSimulatedNodes, runSimulatedNodes } from "../support/simulated-nodes.ts";
import { startEachKind } from "./churn.suite.ts";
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
  return {
    upstream,
    client: clientWith({}),
    clientFor: ({ username }) => clientWith({ "impersonate-user": username }),
  };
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

test.runIf(fullRun)(
  "workloads are left as they are when proa's controllers take over from upstream's, and back",
  async () => {
    await using running = new AsyncDisposableStack();
    const { upstream, client, clientFor } = await openUpstream(running, ["controllers"]);
    await addSimulatedNodes(client);
    running.use(startPart((signal) => runSimulatedNodes(client, signal)));
    const kinds = [
      DEPLOYMENTS,
      REPLICA_SETS,
      STATEFUL_SETS,
      DAEMON_SETS,
      CONTROLLER_REVISIONS,
      CRON_JOBS,
      JOBS,
      PODS,
      PERSISTENT_VOLUME_CLAIMS,
    ];
    const contentsOf = (s) => Promise.all(kinds.map((resource) => s.list(resource)));
    // Once new workloads are at rest, the controllers have looked at all that was there before them.
    const populated = async () => {
      const s = await Scenario.open(client);
      await startEachKind(s);
      return { s, contents: await contentsOf(s) };
    };

    const first = await populated();
    await upstream.stop("controllers");
    const second = await (async () => {
      await using _ = startControllers(clientFor);
      return await populated();
    })();
    expect(await contentsOf(first.s)).toEqual(first.contents);
    await upstream.start(["controllers"]);
    await populated();
    expect(await contentsOf(second.s)).toEqual(second.contents);
  },
);
