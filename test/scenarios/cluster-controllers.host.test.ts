import { describe } from "vitest";
import { Client } from "../../internal/client/client.ts";
import { HttpTransport } from "../../internal/client/http/transport.ts";
import { TokenKey } from "../../internal/control/apiserver/authn/service-account-token-key.ts";
import { fullRun, openNetwork, startUpstream } from "../support/index.ts";
import { serveMetrics } from "../support/metrics-stand-in.ts";
import { lagging, startControllers } from "../support/scenario-controllers.ts";
import { PKI } from "../support/upstream-parts.ts";
import { clusterControllerScenarios } from "./cluster-controllers.suite.ts";

describe.runIf(fullRun).each([
  { name: "all upstream", wrap: undefined },
  { name: "proa on upstream's API server", wrap: (clientFor) => clientFor },
  { name: "proa, lagging, on upstream's API server", wrap: lagging },
])("$name", ({ wrap }) => {
  clusterControllerScenarios(async (running, flags) => {
    const host = await running.use(await openNetwork()).addHost();
    const upstream = await startUpstream(host, { parts: ["etcd", "apiserver"], flags: { controllers: flags } });
    const { url, tls } = await upstream.connect();
    const clientWith = (headers) => new Client(new HttpTransport({ server: url, ...tls }, headers));
    const client = clientWith({ "user-agent": "scenarios" });
    const setMetrics = await serveMetrics(host, client);
    if (wrap === undefined) await upstream.start(["controllers"]);
    else {
      const key = new TokenKey(await host.readFile(`${PKI}/sa.key`));
      const args = Object.entries(flags).map((flag) => flag.join("="));
      const clientFor = ({ username }) => clientWith({ "user-agent": "proa", "impersonate-user": username });
      const ca = { certificate: await host.readFile(`${PKI}/ca.crt`), key: await host.readFile(`${PKI}/ca.key`) };
      running.use(
        startControllers(wrap(clientFor), {
          args,
          authorities: { client: ca, server: ca },
          signToken: (claims) => key.sign(claims),
        }),
      );
    }
    return { client, setMetrics };
  });
});
