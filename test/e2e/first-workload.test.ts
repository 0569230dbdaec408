import { afterAll, beforeAll, expect, test } from "vitest";
import { BUSYBOX_IMAGE, NEXT_BUSYBOX_IMAGE, openNetwork, startProa } from "../support/index.ts";
import { eventually } from "../support/pods.ts";

const NODE_PORT = 30_080;
const MANIFEST = `
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: page}
data: {index.html: "Hello from proa"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: ${BUSYBOX_IMAGE}
          command: [sh, -c, "trap 'exit 0' TERM; echo serving; httpd -f -p 8080 -h /www & wait"]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 30}
          resources: {limits: {memory: 64Mi}}
          volumeMounts: [{name: page, mountPath: /www}]
      volumes: [{name: page, configMap: {name: page}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: NodePort
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080, nodePort: ${NODE_PORT}}]
`;

const running = new AsyncDisposableStack();
let host;
let neighbour;
let proa;
let tracesAtFirst;

beforeAll(async () => {
  const network = running.use(await openNetwork());
  host = await network.addHost({ hide: ["node", "npm"] });
  neighbour = await network.addHost();
  proa = await startProa(host);
  await proa.untilNodeReady();
  tracesAtFirst = await traces();
});
afterAll(() => running.disposeAsync());

const kubectl = (line, options) => proa.kubectl(["--namespace=shop", ...line.split(" ")], options);
const onHost = async (script) => (await host.run("sh", ["-c", script])).stdout;
const CTR = "ctr --address=/run/proa/containerd/containerd.sock --namespace=k8s.io";
const readPods = async () => JSON.parse(await kubectl("get pods -o json")).items;

async function expectToBeServed() {
  await eventually(async () => {
    expect(await kubectl("exec deployment/web -- timeout 5 wget -qO- http://web.shop.svc.cluster.local")).toBe(
      "Hello from proa",
    );
    expect(await kubectl("exec deployment/web -- timeout 5 wget -qO- http://web")).toBe("Hello from proa");
    const { stdout } = await neighbour.run("curl", [
      "-sS",
      "--noproxy",
      "*",
      "-m",
      "5",
      `http://${host.address}:${NODE_PORT}`,
    ]);
    expect(stdout).toBe("Hello from proa");
  });
}

/** All that pods and Services leave on a host. */
async function traces() {
  const scripts = {
    containers: `${CTR} containers list -q`,
    shims: "pgrep -l containerd-shim",
    mounts: "grep -E '/var/lib/kubelet/|/run/proa/|/run/netns/' /proc/self/mountinfo",
    links: "ip -o link show type veth | grep -v eth0",
    addresses: "find /var/lib/cni /run -xdev -name '10.42.*'",
    files: "find /var/lib/kubelet/pods /var/log/pods /var/log/containers -mindepth 1",
    cgroups: "find /sys/fs/cgroup/ -name 'pod*-*' -type d",
    rules: `nft list ruleset | grep -E 'shop|${NODE_PORT}|8080|10\\.42\\.0\\.[1-9]'`,
  };
  const found = Object.entries(scripts).map(async ([name, script]) => [
    name,
    await onHost(`${script} 2>/dev/null; true`),
  ]);
  return Object.fromEntries(await Promise.all(found));
}

test("a Deployment rolls out on a host without Node, and answers by its name and its node port", async () => {
  expect(await onHost("command -v node; true")).toBe("");
  await kubectl("apply -f -", { stdin: MANIFEST });
  expect(await kubectl("rollout status deployment/web --timeout=200s")).toContain("successfully rolled out");
  await expectToBeServed();
  expect(await kubectl("logs deployment/web")).toBe("serving\n");
  // The last test looks for these to be gone, so each must be able to show something.
  for (const [name, found] of Object.entries(await traces())) expect(found, name).not.toBe(tracesAtFirst[name]);
});

test("it scales, and takes a new image", async () => {
  await kubectl("scale deployment/web --replicas=4");
  await kubectl("wait deployment/web --for=jsonpath={.status.readyReplicas}=4 --timeout=200s");
  await kubectl("scale deployment/web --replicas=3");
  await kubectl(`set image deployment/web web=${NEXT_BUSYBOX_IMAGE}`);
  await kubectl("rollout status deployment/web --timeout=200s");
  await eventually(async () => {
    expect((await readPods()).map(({ spec }) => spec.containers[0].image)).toEqual(Array(3).fill(NEXT_BUSYBOX_IMAGE));
  });
  await expectToBeServed();
});

test("once settled, the cluster writes nothing but the node's heartbeats", async () => {
  const api = await proa.connect();
  const read = async (path) => JSON.parse((await api.request("GET", path)).body);
  const heartbeat = async () =>
    (await read("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases")).items[0].metadata.resourceVersion;
  // Every write takes a revision, so three heartbeats in a row have had none between them.
  const revisions = [];
  const lastGaps = async () => {
    const revision = Number(await heartbeat());
    if (revision !== revisions.at(-1)) revisions.push(revision);
    return [revisions.at(-1) - revisions.at(-2), revisions.at(-2) - revisions.at(-3)];
  };
  await expect.poll(lastGaps).toEqual([1, 1]);
});

test("after kill -9 every acknowledged object is there, and no container has restarted", async () => {
  const tasks = () => onHost(`${CTR} tasks list | sort`);
  const containers = async () => (await readPods()).map(({ status }) => status.containerStatuses);
  const before = [await tasks(), await containers()];
  const api = await proa.connect();
  const acknowledged = [];
  const writer = async (index) => {
    for (let count = 0; count < 10_000; count++) {
      const name = `written-${index}-${count}`;
      const { status } = await api.request("POST", "/api/v1/namespaces/shop/configmaps", { metadata: { name } });
      if (status === 201) acknowledged.push(`configmap/${name}`);
    }
  };
  const writing = Promise.allSettled([1, 2, 3, 4].map(writer));
  await expect.poll(() => acknowledged.length).toBeGreaterThan(100);
  await proa.kill();
  await writing;
  await proa.start();
  expect((await kubectl("get configmaps -o name")).split("\n")).toEqual(expect.arrayContaining(acknowledged));
  await expectToBeServed();
  expect([await tasks(), await containers()]).toEqual(before);
});

test("after a power cut the workload comes back by itself", async () => {
  await host.cut();
  await host.boot();
  await proa.start();
  await eventually(async () => {
    const statuses = (await readPods()).map(({ status }) => status.containerStatuses[0]);
    expect(statuses).toMatchObject(Array(3).fill({ ready: true, restartCount: 1 }));
  });
  await expectToBeServed();
});

test("deleting the namespace leaves no container, mount, address or rule", async () => {
  await kubectl("delete namespace shop --timeout=200s");
  await eventually(async () => expect(await traces()).toEqual(tracesAtFirst));
  expect((await proa.log()).split("\n").filter((line) => /\berror\b/i.test(line.slice(0, 40)))).toEqual([]);
});
