import { once } from "node:events";
import { request } from "node:https";
import { expect, test } from "vitest";
import { API_SERVICES } from "../../../internal/api/generated/apiregistration-v1.ts";
import { SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../internal/api/generated/discovery-v1.ts";
import { EXTENSION_SERVICE } from "../../support/extension-server.ts";
import type { Api } from "../support/api.ts";
import { READABLE_CA } from "../support/extensions.ts";
import type { Pair } from "../support/pair.ts";
import { openWatch } from "../support/watch.ts";
import { discovered, extensionServerOf, until } from "./setup.ts";

// Upstream answers some of these in plain text.
const CODE_ALONE = { mask: (outcome) => Object.assign(outcome, { body: undefined }) };

async function register(api: Api, label: string, spec = {}) {
  const group = `${label}.${api.namespace}.example.com`;
  await api.quiet.post("/api/v1/namespaces/default/services", EXTENSION_SERVICE);
  const created = await api.quiet.post(api.path(API_SERVICES), (await extensionServerOf(api)).apiService(group, spec));
  expect(created.status, created.text).toBe(201);
  const path = api.path(API_SERVICES, `v1.${group}`);
  const reaches = async (reason: string) => {
    const [condition] = await until(async () => {
      const { conditions } = (await api.quiet.get(path)).json.status;
      expect(conditions).toMatchObject([{ reason }]);
      return conditions;
    });
    api.note(reason, { ...condition, message: condition.message.replace(/ from https:.*/s, "") });
  };
  const root = `/apis/${group}/v1`;
  const untilCode = (code: number) => until(async () => expect((await api.quiet.get(root)).status).toBe(code));
  const untilFreshness = async (freshness: string) => {
    await until(async () => expect((await discovered(api, group)).versions[0].freshness).toBe(freshness));
    api.note(freshness, await discovered(api, group));
  };
  return { group, root, path, reaches, untilCode, untilFreshness, [Symbol.asyncDispose]: () => api.quiet.delete(path) };
}

export function aggregationCases(pair: Pair) {
  test("requests go through as they came, under the caller's name", () =>
    pair.agree(async (api) => {
      await using remote = await register(api, "plain");
      await remote.reaches("Passed");
      await remote.untilCode(200);
      const echoes = `${remote.root}/namespaces/a/echoes`;
      const as = { user: "éa b", groups: ["system:masters", "a,b"] };
      const forged = { "x-remote-user": "root", "x-remote-group": "wheel", "x-remote-extra-a": "b", "x-own": "kept" };
      const extra = { "impersonate-extra-example.com%2fscope": ["a", "b"] };
      for (const method of ["GET", "POST", "PUT", "PATCH", "DELETE"]) {
        const body = method === "GET" ? undefined : "any <body>";
        await api.call(method, `${echoes}/b/c/d?x=1&y=%2F`, {
          body,
          as: { ...as, user: "a b" },
          headers: { ...forged, ...extra },
        });
        await api.call(method, echoes, { body, as: { user: "nobody" } });
      }
      await api.get(echoes, { as: { ...as, user: Buffer.from(as.user).toString("latin1") } });
      await api.get(echoes, { as, tls: {} });
      for (const code of [201, 404, 409, 429]) await api.get(`${echoes}?code=${code}`, { as: { ...as, user: "a" } });
      await api.get(`${remote.root}/redirects`, CODE_ALONE);
      await api.get(`/apis/${remote.group}/v2/echoes`);
      await api.post(`${remote.root}/namespaces/a/gadgets`, { metadata: { name: "a" } });
      await api.get(`${remote.root}/gadgets`);
      using watch = await openWatch(api, `${remote.root}/gadgets?watch=1`);
      api.note("event", await watch.next());

      const headers = {
        connection: "Upgrade",
        upgrade: "echo",
        "impersonate-user": "a",
        "impersonate-group": "system:masters",
      };
      const [{ statusCode }, socket] = await once(
        request(api.server.url + echoes, { ...api.server.tls, headers }).end(),
        "upgrade",
      );
      socket.write("hello");
      api.note("upgrade", [statusCode, String((await once(socket, "data"))[0])]);
      socket.destroy();
    }));

  test.for(["legacy", "modern"])("the %s discovery of a server is merged, and so is its OpenAPI", (label) =>
    pair.agree(async (api) => {
      // Upstream asks once for all the APIServices of one Service, so the group must be known there before.
      const group = `${label}.${api.namespace}.example.com`;
      await (await extensionServerOf(api)).introduce(group, label === "modern");
      await using remote = await register(api, label, { caBundle: undefined, insecureSkipTLSVerify: true });
      await remote.untilFreshness("Current");
      await remote.untilCode(200);
      await api.get(remote.root);
      await api.get(`/apis/${group}`);
      api.note("listed", (await api.quiet.get("/apis")).json.groups.at(-1));
      await until(async () =>
        expect((await api.quiet.get("/openapi/v3")).json.paths).toHaveProperty([`apis/${group}/v1`]),
      );
      await api.get(`/openapi/v3/apis/${group}/v1`);
      const { paths, definitions } = await until(async () => {
        const document = (await api.quiet.get("/openapi/v2")).json;
        expect(Object.keys(document.paths)).toContain(`${remote.root}/gadgets`);
        return document;
      });
      api.note("v2", [
        paths[`${remote.root}/gadgets`].get.responses,
        paths["/api/v1/pods"].get.operationId,
        definitions["test.Part"],
      ]);
    }),
  );

  test("each way in which its Service can fail", () =>
    pair.agree(async (api) => {
      await using remote = await register(api, "plain", {
        service: { namespace: api.namespace, name: "a", port: 443 },
      });
      await remote.reaches("ServiceNotFound");
      await remote.untilFreshness("Stale");
      for (const path of [remote.root, `${remote.root}/gadgets`]) await api.get(path, CODE_ALONE);
      await api.get(`${remote.root}/gadgets`, { as: { user: "nobody" } });
      await api.get(`/apis/${remote.group}`);
      await api.quiet.post(api.path(SERVICES), {
        metadata: { name: "a" },
        spec: { ports: [{ name: "web", port: 80 }] },
      });
      await remote.reaches("ServicePortError");
      await api.quiet.patch(api.path(SERVICES, "a"), "merge", { spec: { ports: [{ name: "web", port: 443 }] } });
      await remote.reaches("EndpointsNotFound");
      await api.quiet.post(api.path(ENDPOINT_SLICES), {
        metadata: { name: "a", labels: { "kubernetes.io/service-name": "a" } },
        addressType: "IPv4",
        ports: [{ name: "web", port: 8443 }],
        endpoints: [{ addresses: ["192.0.2.11"], conditions: { ready: false } }],
      });
      await remote.reaches("MissingEndpoints");
      await api.quiet.patch(remote.path, "merge", { spec: { service: null, caBundle: null } });
      await remote.reaches("Local");
    }));

  test("a server that fails is unavailable until it answers again", () =>
    pair.agree(async (api) => {
      const { setDown } = await extensionServerOf(api);
      await setDown(`plain.${api.namespace}.example.com`, true);
      await using remote = await register(api, "plain");
      await remote.reaches("FailedDiscoveryCheck");
      await api.get(`${remote.root}/gadgets`, CODE_ALONE);
      await setDown(remote.group, false);
      await remote.reaches("Passed");
      await remote.untilCode(200);
    }));

  test("a server under another CA gets no request", () =>
    pair.agree(async (api) => {
      await using remote = await register(api, "plain", { caBundle: READABLE_CA });
      await until(async () => expect((await api.quiet.get(remote.path)).json.status.conditions).toHaveLength(1));
      await remote.untilCode(503);
      await api.get(`${remote.root}/gadgets`, CODE_ALONE);
    }));
}
