import { describe } from "vitest";
import { openTestApiServer } from "../support/api-server.ts";
import { lagging, startControllers } from "../support/scenario-controllers.ts";
import { faultScenarios } from "./faults.suite.ts";
import { scenarios } from "./scenarios.suite.ts";

describe.each([
  { name: "all proa", wrap: (clientFor) => clientFor },
  { name: "all proa, with caches that lag", wrap: lagging },
])("$name", ({ wrap }) => {
  const start = async (running) => {
    const api = running.use(await openTestApiServer());
    running.use(startControllers(wrap(api.clientFor)));
    return api.client;
  };
  scenarios(start);
});

describe("faults", () => faultScenarios(async (running) => running.use(await openTestApiServer())));
