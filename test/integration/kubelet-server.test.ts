import { once } from "node:events";
import { Agent } from "node:https";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { runKubeletServer } from "../../internal/agent/server/server.ts";
import { NODES, PODS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES } from "../../internal/api/generated/rbac-v1.ts";
import { nodeUser } from "../../internal/api/user.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { silentLogger as log } from "../../internal/log/logger.ts";
import { issueClientCertificate } from "../../internal/pki/leaf.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { rawRequest } from "../support/raw-request.ts";

const POD = "/api/v1/namespaces/default/pods/p";
const SPDY = { connection: "Upgrade", upgrade: "SPDY/3.1" };
const pem = ({ certificate, key }) => ({ cert: certificate, key });

async function listenOnAnyPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}

/** A kubelet's server with no pod, beside an API server that believes the pod `p` to be there. */
async function openNode(serving = (certificates) => certificates.kubeletServer) {
  const api = await openTestApiServer();
  const { certificates, client } = api;
  const placeholder = await listenOnAnyPort();
  const { port } = placeholder.address();
  const status = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
  };
  await client.create(NODES, { metadata: { name: "test" }, status });
  await client.create(SERVICE_ACCOUNTS, { metadata: { namespace: "default", name: "default" } });
  const spec = { nodeName: "test", containers: [{ name: "c", image: "none" }] };
  await client.create(PODS, { metadata: { namespace: "default", name: "p" }, spec });

  const tls = { ...pem(serving(certificates)), clientCa: certificates.clientCa.certificate };
  const pods = { get: () => undefined, list: () => [] };
  const options = { nodeName: "test", address: "127.0.0.1", port, tls, pods, clock, log };
  const stopping = new AbortController();
  placeholder.close();
  const running = runKubeletServer({ ...options, client: api.clientFor(nodeUser("test")) }, stopping.signal);
  onTestFinished(async () => {
    stopping.abort();
    await running;
    await api[Symbol.asyncDispose]();
  });
  const target = { url: `https://127.0.0.1:${port}`, agent: new Agent({ rejectUnauthorized: false }) };
  const ask = (path, request = {}) => rawRequest(target, "GET", path, request);
  await expect.poll(() => ask("/healthz")).toBeDefined();
  return { api, ask, options };
}

test("the kubelet answers only those whom the cluster knows and allows", async () => {
  const { api, ask } = await openNode();
  const { clientCa, serverCa, kubeletClient } = api.certificates;
  const certifiedBy = async (authority, groups) =>
    pem(await issueClientCertificate({ authority, user: "reader", groups, clock }));

  // The second request resumes the TLS session of the first.
  for (const _ of [1, 2]) expect(await ask("/pods")).toMatchObject({ status: 401, text: "Unauthorized" });
  expect(await ask("/pods", { headers: { authorization: "Bearer wrong" } })).toMatchObject({ status: 401 });
  expect(await ask("/pods", { tls: await certifiedBy(serverCa, ["system:masters"]) })).toMatchObject({ status: 401 });
  expect(await ask("/exec/default/p/c", { tls: await certifiedBy(clientCa, []), headers: SPDY })).toMatchObject({
    status: 403,
    text: "Forbidden (user=reader, verb=get, resource=nodes, subresource(s)=[proxy])\n",
  });
  expect((await ask("/pods", { tls: pem(kubeletClient) })).json).toMatchObject({ kind: "PodList", items: [] });
  expect(await ask("/unknown", { tls: pem(kubeletClient) })).toMatchObject({ status: 404 });
});

// An unknown path under each: a 404 shows that the request was let in.
const PATHS = [
  "/healthz/x",
  "/pods/x",
  "/configz/x",
  "/stats/x",
  "/metrics/x",
  "/healthz/../containerLogs/default/p/c",
];

test.each([
  { subresource: "healthz", opens: ["/healthz/x"] },
  { subresource: "pods", opens: ["/pods/x"] },
  { subresource: "configz", opens: ["/configz/x"] },
  { subresource: "stats", opens: ["/stats/x"] },
  { subresource: "metrics", opens: ["/metrics/x"] },
  { subresource: "proxy", opens: PATHS.filter((path) => !/stats|metrics/.test(path)) },
])("a token with nodes/$subresource opens its own paths and no others", async ({ subresource, opens }) => {
  const { api, ask } = await openNode();
  const metadata = { name: "reader" };
  const account = { namespace: "default", name: "default" };
  await api.client.create(CLUSTER_ROLES, {
    metadata,
    rules: [{ apiGroups: [""], resources: [`nodes/${subresource}`], verbs: ["get"] }],
  });
  await api.client.create(CLUSTER_ROLE_BINDINGS, {
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "reader" },
    subjects: [{ kind: "ServiceAccount", ...account }],
  });
  const { status } = await api.client.createOn(SERVICE_ACCOUNTS, account, { spec: {} }, { subresource: "token" });
  const headers = { authorization: `Bearer ${status.token}` };
  for (const path of PATHS) expect((await ask(path, { headers })).status, path).toBe(opens.includes(path) ? 404 : 403);
});

test("refusals reach the client through the API server", async () => {
  const { api } = await openNode();
  const messageOf = async (path) => (await api.request("GET", path)).json.message;
  expect(await messageOf(`${POD}/log`)).toBe("the server could not find the requested resource ( pods/log p)");
  expect(await messageOf(`${POD}/log?container=z`)).toBe("container z is not valid for pod p");
  expect(await messageOf(`${POD}/exec?stdout=1`)).toBe("Upgrade request required");
  expect(await messageOf(`${POD}/proxy/`)).toBe("address not allowed");
  expect(await messageOf("/api/v1/nodes/test/proxy/pods")).toBe("address not allowed");
  expect(await api.request("POST", `${POD}/exec?stdout=1`, { headers: SPDY })).toMatchObject({
    status: 404,
    text: "pod does not exist",
  });
});

test("the API server does not trust a kubelet whose certificate is another authority's", async () => {
  const { api } = await openNode((certificates) => certificates.admin);
  expect((await api.request("GET", `${POD}/log`)).json).toMatchObject({
    code: 503,
    message: expect.stringContaining("certificate"),
  });
  expect(await api.request("GET", `${POD}/log?insecureSkipTLSVerifyBackend=true`)).toMatchObject({ status: 404 });
});

test("a port in use is a clear error", async () => {
  const { options } = await openNode();
  await expect(runKubeletServer(options, new AbortController().signal)).rejects.toThrow(
    `cannot start the kubelet: port ${options.port} is already in use`,
  );
});
