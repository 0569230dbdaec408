import { test } from "vitest";
import { NAMESPACES, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../internal/api/generated/discovery-v1.ts";
import { make, until } from "../access/setup.ts";
import { Api } from "../support/api.ts";
import {
  attempt,
  installWebhooks,
  MUTATING,
  NEW_CONFIG_MAPS,
  newConfigMap,
  pathsCalled,
  VALIDATING,
  webhookOf,
} from "./setup.ts";

const only = (to) => ({ objectSelector: { matchLabels: { to } } });
const WHY = {
  message:
    /^.*?(?:no endpoints available for service "\w+"|service "\w+" not found|no service port.*|connection refused|x509:|unable to load root certificates)/,
};

async function makeServices(api, port) {
  const inWebhooks = new Api(api.server, "webhooks");
  const addresses = [api.server.cluster.host.address];
  await make(api, NAMESPACES, "webhooks");
  const slice = (name, service, ports, endpoints) => {
    const metadata = { labels: { "kubernetes.io/service-name": service } };
    return make(inWebhooks, ENDPOINT_SLICES, name, { metadata, addressType: "IPv4", ports, endpoints });
  };
  const ports = [{ port: 443 }];
  await make(inWebhooks, SERVICES, "unready", { spec: { ports } });
  await slice("unready", "unready", [{ port }], [{ addresses, conditions: { ready: false } }]);
  await make(inWebhooks, SERVICES, "named", {
    spec: {
      ports: [
        { name: "web", port: 80 },
        { name: "tls", port: 9443 },
      ],
    },
  });
  await slice(
    "named",
    "named",
    [
      { name: "web", port: 1 },
      { name: "tls", port },
    ],
    [{ addresses }],
  );
  await slice("named-unready", "named", [{ name: "tls", port: 1 }], [{ addresses, conditions: { ready: false } }]);
  await make(inWebhooks, SERVICES, "headless", { spec: { ports, clusterIP: "None" } });
  for (const name of ["uncertified", "hook"]) await make(inWebhooks, SERVICES, name, { spec: { ports } });
  for (const name of ["headless", "uncertified", "hook"]) {
    await slice(name, name, [{ port }], [{ addresses, conditions: { ready: true } }]);
  }
}

export function callingSuite(pair) {
  test("a webhook is found by URL and by Service", ({ skip }) => {
    skip(pair.servers.proa.cluster === undefined, "an endpoint cannot be on loopback, so proa must be on a test host");
    return pair.agree(async (api) => {
      const { entry, port, caBundle } = await webhookOf(api);
      await makeServices(api, port);
      const service = (name, more?) => ({ service: { namespace: "webhooks", name, ...more }, caBundle });
      const places = Object.entries({
        service: service("hook"),
        "service-with-path": service("hook", { path: "/a/b/" }),
        "named-port": service("named", { port: 9443 }),
        "closed-port": service("named", { port: 80 }),
        "absent-port": service("named"),
        headless: service("headless"),
        unready: service("unready"),
        absent: service("absent"),
        uncertified: service("uncertified"),
        address: { url: `https://127.0.0.1:${port}`, caBundle },
        ipv6: { url: `https://[::1]:${port}/six`, caBundle },
        "host-name": { url: `https://localhost:${port}/a%20b//c/`, caBundle },
        refused: { url: "https://127.0.0.1:1/", caBundle },
        "machine-roots": { url: `https://127.0.0.1:${port}/` },
        "other-authority": { url: `https://127.0.0.1:${port}/`, caBundle: btoa(api.server.tls.ca) },
      });
      const entries = places.map(([name, clientConfig]) =>
        entry(name, NEW_CONFIG_MAPS, { clientConfig, ...only(name) }),
      );
      await using _webhooks = await installWebhooks(api, VALIDATING, entries);
      const [, path, body] = newConfigMap(api, { to: "service" });
      await until(
        () => api.quiet.post(path, body),
        ({ status }) => status === 201,
      );
      const shown = (calls) => calls.map(({ url, host, serverName }) => ({ url, host, serverName }));
      for (const [to] of places) await attempt(api, to, newConfigMap(api, { to }), { ...WHY, shown });
    });
  });

  test("validating webhooks are called at once, and one that is silent runs out of time", () =>
    pair.agree(async (api) => {
      const { entry } = await webhookOf(api);
      const hurried = (name, more?) => entry(name, NEW_CONFIG_MAPS, { timeoutSeconds: 1, ...only(name), ...more });
      await using _webhooks = await installWebhooks(api, VALIDATING, [
        ...["a", "b"].map((name) => entry(name, NEW_CONFIG_MAPS, only("both"))),
        hurried("strict"),
        hurried("lenient", { failurePolicy: "Ignore" }),
      ]);
      const denies = { response: { allowed: false } };
      for (const [label, behaviours] of Object.entries({
        "each waits for the other": { a: { waitsFor: "b" }, b: { waitsFor: "a" } },
        "the first denies": { a: denies, b: { response: { warnings: ["still heard"] } } },
        "the second denies": { b: denies },
      })) {
        const shown = (calls) => pathsCalled(calls).sort();
        await attempt(api, label, newConfigMap(api, { to: "both" }), { behaviours, shown });
      }
      for (const to of ["strict", "lenient"]) {
        const options = {
          behaviours: { [to]: { fault: "silence" } },
          message: /^.*failed to call webhook: Post "https:/,
        };
        await attempt(api, to, newConfigMap(api, { to }), options);
      }
    }));

  test.for([MUTATING, VALIDATING])("the match conditions of a $kind decide alike", (resource) =>
    pair.agree(async (api) => {
      const { entry } = await webhookOf(api);
      const cases = Object.entries({
        holds: ["true", "object.data.a == '1'"],
        "one-false": ["true", "false"],
        broken: ["object.data.none == ''"],
        "two-broken": ["object.data.none == ''", "1 / 0 == size(object.data)"],
        "false-outweighs": ["object.data.none == ''", "false"],
        "by-user": ["request.userInfo.username == 'tester' && 'system:masters' in request.userInfo.groups"],
        authorized: ["authorizer.requestResource.check('delete').allowed()"],
        "no-namespace-object": ["namespaceObject == null"],
        costly: Array(8).fill("authorizer.path('/').check('get').allowed()"),
      }).flatMap(([name, all]) => ["Fail", "Ignore"].map((policy) => [`${name}-${policy.toLowerCase()}`, policy, all]));
      const entries = cases.map(([name, failurePolicy, all]) => {
        const matchConditions = all.map((expression, index) => ({ name: `c${index}`, expression }));
        return entry(name, NEW_CONFIG_MAPS, { matchConditions, failurePolicy, ...only(name) });
      });
      await using _webhooks = await installWebhooks(api, resource, entries);
      for (const [to] of cases) await attempt(api, to, newConfigMap(api, { to }), { shown: pathsCalled });
    }),
  );
}
