import { describe } from "vitest";
import { openTestApiServer } from "../support/api-server.ts";
import { fullRun } from "../support/full-run.ts";
import { startScheduler } from "../support/scenario-claims.ts";
import { lagging, startControllers } from "../support/scenario-controllers.ts";
import { claimScenarios } from "./claims.suite.ts";

const start = (wrap) => async (running) => {
  const api = running.use(await openTestApiServer());
  const clientFor = wrap(api.clientFor);
  running.use(startControllers(clientFor));
  running.use(startScheduler(clientFor));
  return api.client;
};

describe("all proa", () => claimScenarios(start((clientFor) => clientFor)));
describe.runIf(fullRun)("all proa, with caches that lag", () => claimScenarios(start(lagging)));
