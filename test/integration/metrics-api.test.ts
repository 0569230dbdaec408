import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { decodeProtobuf } from "../../internal/api/codec/protobuf.ts";
import { NAMESPACES, NODES, PODS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { NODE_METRICS, POD_METRICS } from "../../internal/api/generated/metrics-v1beta1.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { openTestApiServer } from "../support/api-server.ts";

const API = "/apis/metrics.k8s.io/v1beta1";
const TIME = "2030-01-01T00:00:00Z";
const using = (millicores, mebibytes) => ({
  cpu: { time: TIME, usageNanoCores: millicores * 1e6, windowMs: 1500 },
  memory: { time: TIME, workingSetBytes: mebibytes * 2 ** 20 },
});
const summaryOf = (namespace, name, ...containers) => ({
  podRef: { namespace, name },
  containers: containers.map((usage, index) => ({ name: `c${index}`, ...usage })),
});

// Node b claims a pod that is not its own, and node c talks nonsense.
const SUMMARIES = {
  a: { node: using(500, 64), pods: [summaryOf("default", "web", using(1, 1), using(2, 2))] },
  b: {
    node: using(-1, 1),
    pods: [
      summaryOf("other", "web", using(7, 7)),
      summaryOf("default", "web", using(9, 9)),
      summaryOf("default", "half", using(1, 1), {}),
    ],
  },
  c: "nonsense",
};

async function openCluster() {
  const api = await openTestApiServer();
  onTestFinished(() => api[Symbol.asyncDispose]());
  const { client, certificates } = api;
  const asked = [];
  for (const [name, summary] of Object.entries(SUMMARIES)) {
    const { certificate: cert, key } = certificates.kubeletServer;
    const kubelet = createServer({ cert, key }, (_request, response) => {
      asked.push(name);
      response.end(JSON.stringify(summary));
    });
    await once(kubelet.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void kubelet.close());
    const daemonEndpoints = { kubeletEndpoint: { Port: kubelet.address().port } };
    const status = { addresses: [{ type: "InternalIP", address: "127.0.0.1" }], daemonEndpoints };
    await client.create(NODES, { metadata: { name }, status });
  }
  await client.create(NODES, { metadata: { name: "no-address" } });
  await client.create(NAMESPACES, { metadata: { name: "other" } });
  for (const namespace of ["default", "other"])
    await client.create(SERVICE_ACCOUNTS, { metadata: { namespace, name: "default" } });
  for (const [namespace, name, nodeName] of [
    ["default", "web", "a"],
    ["other", "web", "b"],
    ["default", "half", "b"],
    ["default", "pending"],
  ]) {
    const spec = { nodeName, containers: [{ name: "c0", image: "none" }] };
    await client.create(PODS, { metadata: { namespace, name, labels: { app: name } }, spec });
  }
  return { api, client, asked };
}

test("only the nodes of the selected pods are asked, and each is believed only about its own", async () => {
  const { api, client, asked } = await openCluster();
  const { items } = await client.list(POD_METRICS, { namespace: "default", labelSelector: "app=web" });
  expect(asked).toEqual(["a"]);
  expect(items).toMatchObject([
    {
      metadata: { namespace: "default", name: "web", labels: { app: "web" } },
      timestamp: TIME,
      window: "1.5s",
      containers: [
        { name: "c0", usage: { cpu: "1m", memory: "1Mi" } },
        { name: "c1", usage: { cpu: "2m", memory: "2Mi" } },
      ],
    },
  ]);
  const namespacesOf = async (query) =>
    (await api.request("GET", `${API}/pods${query}`)).json.items.map((it) => it.metadata.namespace);
  expect(await namespacesOf("")).toEqual(["default", "other"]);
  expect(await namespacesOf("?fieldSelector=metadata.namespace=other")).toEqual(["other"]);
  expect((await client.get(POD_METRICS, { namespace: "other", name: "web" })).containers[0].usage.cpu).toBe("7m");
  for (const name of ["half", "pending", "absent"]) {
    expect(await api.request("GET", `${API}/namespaces/default/pods/${name}`)).toMatchObject({ status: 404 });
  }
  expect(await api.request("GET", `${API}/pods?watch=1`)).toMatchObject({ status: 405 });
});

test("nodes without sound figures are left out, in every format", async () => {
  const { api, client } = await openCluster();
  const nodes = [{ metadata: { name: "a" }, window: "1.5s", usage: { cpu: "500m", memory: "64Mi" } }];
  const as = (accept, path) => api.request("GET", API + path, { headers: { accept } });
  expect((await client.list(NODE_METRICS)).items).toMatchObject(nodes);
  expect(decodeProtobuf((await as("application/vnd.kubernetes.protobuf", "/nodes")).bytes).items).toMatchObject(nodes);
  const table = await as("application/json;as=Table;v=v1;g=meta.k8s.io", "/namespaces/default/pods");
  expect(table.json.rows.map(({ cells }) => cells)).toEqual([["web", "3m", "3Mi", "1.5s"]]);
});

test("the API, its APIService and its role come and go with --disable metrics-server", async () => {
  await using store = openMemoryStore(systemClock);
  const paths = [
    API,
    `${API}/nodes`,
    `/openapi/v3${API}`,
    "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/proa:aggregated-metrics-reader",
  ];
  for (const [disable, status] of [
    [[], 200],
    [["metrics-server"], 404],
  ]) {
    await using api = await openTestApiServer({ store, flags: { disable } });
    for (const path of paths) expect((await api.request("GET", path)).status, path).toBe(status);
    expect((await api.request("GET", "/apis")).text.includes("metrics.k8s.io")).toBe(status === 200);
  }
});
