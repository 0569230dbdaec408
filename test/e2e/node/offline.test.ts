import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, startProa } from "../../support/index.ts";
import { startAgent } from "../../support/mixed-clusters.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { placeTestImage } from "../../support/proa.ts";
import { lines, mounted, onHost, WAIT } from "./parts.ts";

const stack = new AsyncDisposableStack();
const ACCESS = ["--server=https://192.0.2.11:6443", "--token=a-secret"];
let proa;
let edge;
let agent;
let pods;
let serviceUrl;

const onEdge = async (script) => (await edge.run("sh", ["-c", script])).stdout;
const starts = (name) => onEdge(`grep -c ${name} /var/lib/tests/starts/log; true`).then(Number);
const untilServed = () => eventually(async () => expect(await onEdge(`curl -sm 5 ${serviceUrl}`)).toBe("secret"));
const startEdge = async (...flags) => {
  agent = await startAgent(edge, [...ACCESS, ...flags]);
};
const noting = (name, script, rest = {}) => ({
  nodeName: edge.name,
  ...rest,
  volumes: [onHost("starts"), ...(rest.volumes ?? [])],
  containers: [
    container(
      "main",
      `echo ${name} >> /starts/log; ${script}`,
      mounted("starts", ...(rest.volumes ?? []).map((it) => it.name)),
    ),
  ],
});

beforeAll(async () => {
  const network = stack.use(await openNetwork());
  proa = await startProa(await network.addHost(), { flags: ["--disable-agent", "--token=a-secret"] });
  edge = await network.addHost();
  await placeTestImage(edge);
  await startEdge("--offline-restart");
  pods = new Pods(proa, await proa.connect());
  await eventually(async () => expect(await pods.read("serviceaccounts/default")).toBeDefined());
  const policy = { metadata: { name: "till" }, spec: { podSelector: { matchLabels: { app: "till" } } } };
  await pods.api.request("POST", "/apis/networking.k8s.io/v1/namespaces/default/networkpolicies", policy);
  await pods.read("secrets", "POST", { metadata: { name: "page" }, stringData: { "index.html": "secret" } });
  const serve = "httpd -h /page; while [ ! -e /starts/crash ]; do sleep 0.2; done; rm /starts/crash";
  const volumes = [{ name: "page", secret: { secretName: "page" } }];
  await pods.start("till", noting("till", serve, { volumes, terminationGracePeriodSeconds: 1 }), {
    labels: { app: "till" },
  });
  await pods.start("dropped", noting("dropped", WAIT));
  const template = { metadata: { labels: { app: "db" } }, spec: noting("db", WAIT) };
  const set = { metadata: { name: "db" }, spec: { selector: { matchLabels: { app: "db" } }, template } };
  await pods.api.request("POST", "/apis/apps/v1/namespaces/default/statefulsets", set);
  await pods.until("db-0", { Ready: "True" });
  const service = { metadata: { name: "till" }, spec: { selector: { app: "till" }, ports: [{ port: 80 }] } };
  serviceUrl = `http://${(await pods.read("services", "POST", service)).spec.clusterIP}/`;
  await untilServed();
});
afterAll(() => stack.disposeAsync());

test("the record is root's alone", async () => {
  // It is saved a moment after each change, and the Service's endpoint was the last.
  await eventually(async () => {
    const saved = lines(await onEdge("cd /var/lib/proa/agent/offline; for file in *.json; do cat $file; echo; done"));
    // Those of all namespaces, and not the one from which the node learns of servers.
    const lists = saved.filter((text) => /^\["[^/]+\/(services|endpointslices)\/\?/.test(text));
    expect(lists).not.toEqual([]);
    for (const text of lists) expect(text).toMatch(/"app":"till"|"kind":"Pod"/);
  });
  expect(await onEdge("cd /var/lib/proa/agent/offline; stat -c %a . *.json | sort -u")).toBe("600\n700\n");
});

test("while the server is away, a container that ends is restarted", async () => {
  await proa.host.unplug();
  await onEdge("touch /var/lib/tests/starts/crash");
  await eventually(async () => expect(await starts("till")).toBe(2));
  await untilServed();
});

test("a node that boots with no server starts its pods, Services, DNS and policies, but none of a StatefulSet", async () => {
  await edge.cut();
  await edge.boot();
  // No pod gets the address that it had.
  await edge.writeFile("/run/proa/cni/networks/proa/last_reserved_ip.0", "10.42.0.100");
  await startEdge("--offline-restart");
  await untilServed();
  await eventually(async () => expect([await starts("till"), await starts("dropped")]).toEqual([3, 2]));
  expect(await starts("db")).toBe(1);
  expect(await onEdge("nft list map inet proa-policy ingress-ip")).toMatch(
    /elements = \{ 10\.42\.0\.10\d : goto \S+ \}/,
  );
  expect(await onEdge("busybox nslookup -type=a till.default.svc.cluster.local 10.43.0.10")).toContain(
    new URL(serviceUrl).hostname,
  );
});

test("when the server is back, the node does what has been decided meanwhile", async () => {
  const { metadata } = await pods.read("pods/dropped?gracePeriodSeconds=0", "DELETE");
  await proa.host.plug();
  await pods.until("db-0", { Ready: "True", containerStatuses: [{ restartCount: 1 }] });
  await pods.until("till", { Ready: "True", containerStatuses: [{ restartCount: 2 }] });
  await eventually(async () => expect(await onEdge("ls /var/lib/kubelet/pods")).not.toContain(metadata.uid));
  await untilServed();
});

test("without the option the record is removed, and a second agent is refused", async () => {
  await agent.stop();
  await startEdge();
  await eventually(() => onEdge("test ! -e /var/lib/proa/agent/offline"));
  const second = await startAgent(edge, ACCESS);
  expect(await second.exited).toMatchObject({ exitCode: 1 });
  expect(second.log()).toContain("another proa already runs this host's pods");
});
