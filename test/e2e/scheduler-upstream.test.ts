import { afterAll, beforeAll, describe } from "vitest";
import type { Client } from "../../internal/client/client.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { runScheduler } from "../../internal/control/scheduler/scheduler.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import type { Network } from "../../internal/sandbox/network.ts";
import { schedulerSuite } from "../integration/scheduler.suite.ts";
import { fullRun, openNetwork, startUpstream } from "../support/index.ts";
import { startPart } from "../support/running.ts";
import type { Upstream } from "../support/upstream.ts";
import { randomClustersSuite } from "./scheduler-random.suite.ts";

describe.runIf(fullRun)("on upstream's API server", () => {
  let network: Network, upstream: Upstream, client: Client;
  beforeAll(async () => {
    network = await openNetwork();
    upstream = await startUpstream(await network.addHost(), { parts: ["etcd", "apiserver"] });
    const { url, tls } = await upstream.connect();
    client = await connect({ server: url, ...tls }, { userAgent: "test" });
  });
  afterAll(() => network.close());

  describe("proa's scheduler", () => {
    beforeAll(() => {
      const scheduler = startPart((signal) => runScheduler({ client, clock: systemClock, log: silentLogger }, signal));
      return () => scheduler[Symbol.asyncDispose]();
    });
    schedulerSuite(() => client);
  });

  describe("upstream's scheduler", () => {
    beforeAll(() => upstream.start(["scheduler"]));
    schedulerSuite(() => client);
    describe("on random clusters", () => randomClustersSuite(() => client));
  });
});
