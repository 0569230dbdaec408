import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, describe } from "vitest";
import type { Client } from "../../internal/client/client.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { runScheduler } from "../../internal/control/scheduler/scheduler.ts";
import { readSchedulerFile } from "../../internal/control/scheduler-file/read.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import type { Network } from "../../internal/sandbox/network.ts";
import { PROFILES_FILE, schedulerSuite } from "../integration/scheduler.suite.ts";
import { fullRun, openNetwork, startUpstream } from "../support/index.ts";
import { startPart } from "../support/running.ts";
import { SimulatedCluster } from "../support/simulated-cluster.ts";
import type { Upstream } from "../support/upstream.ts";
import { CLIENT_RATE, CONFIG_FOLDER } from "../support/upstream-parts.ts";
import { randomClustersSuite } from "./scheduler-random.suite.ts";

const CONFIG = `${CONFIG_FOLDER}/profiles.yaml`;

describe.runIf(fullRun)("on upstream's API server", () => {
  let network: Network, upstream: Upstream, client: Client;
  beforeAll(async () => {
    network = await openNetwork();
    // At this level the scheduler logs each feasible node's score.
    const flags = { scheduler: { config: CONFIG, vmodule: "schedule_one=10" } };
    upstream = await startUpstream(await network.addHost(), { parts: ["etcd", "apiserver"], flags });
    const connection = JSON.stringify({ kubeconfig: `${CONFIG_FOLDER}/scheduler.conf`, ...CLIENT_RATE });
    await upstream.host.writeFile(CONFIG, `${await readFile(PROFILES_FILE)}clientConnection: ${connection}\n`);
    const { url, tls } = await upstream.connect();
    client = await connect({ server: url, ...tls }, { userAgent: "test" });
  });
  afterAll(() => network.close());

  describe("proa's scheduler", () => {
    beforeAll(async () => {
      const { settings } = await readSchedulerFile(PROFILES_FILE);
      const options = { client, clock: systemClock, log: silentLogger, settings };
      const scheduler = startPart((signal) => runScheduler(options, signal));
      return () => scheduler[Symbol.asyncDispose]();
    });
    schedulerSuite(() => SimulatedCluster.open(client));
  });

  describe("upstream's scheduler", () => {
    beforeAll(() => upstream.start(["scheduler"]));
    schedulerSuite(() => SimulatedCluster.open(client));
    describe("on random clusters", () => randomClustersSuite(() => ({ client, upstream })));
  });
});
