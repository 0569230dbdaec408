import { describe } from "vitest";
import { TokenKey } from "../../internal/control/apiserver/authn/service-account-token-key.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { withMetrics } from "../support/metrics-stand-in.ts";
import { lagging, startControllers } from "../support/scenario-controllers.ts";
import { clusterControllerScenarios } from "./cluster-controllers.suite.ts";

describe.each([
  { name: "all proa", wrap: (clientFor) => clientFor },
  { name: "all proa, with caches that lag", wrap: lagging },
])("$name", ({ wrap }) => {
  const start = async (running, flags) => {
    const api = running.use(await openTestApiServer());
    const { clientFor, setMetrics } = withMetrics(wrap(api.clientFor));
    const key = new TokenKey(api.certificates.serviceAccountKey);
    const args = Object.entries(flags).map((flag) => flag.join("="));
    const authorities = { client: api.certificates.clientCa, server: api.certificates.serverCa };
    running.use(startControllers(clientFor, { args, authorities, signToken: (claims) => key.sign(claims) }));
    return { client: api.client, setMetrics };
  };
  clusterControllerScenarios(start);
});
