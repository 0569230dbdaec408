import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { toolPath } from "../support/index.ts";
import { container, eventually, Pods } from "../support/pods.ts";

const MI = 2 ** 20;
const ENDPOINTS = ["/metrics", "/metrics/cadvisor", "/metrics/probes", "/metrics/resource"];
const BUSY = 'namespace="default",pod="busy"';
const CADVISOR = 'job="/metrics/cadvisor"';

// In the shapes that kube-prometheus's rules and dashboards, and metrics-server, ask for.
const QUERIES = [
  `sum(up) == ${ENDPOINTS.length}`,
  `sum by (pod, container) (rate(container_cpu_usage_seconds_total{${CADVISOR},${BUSY},image!="",container="main"}[1m])) > 0.005`,
  `container_memory_working_set_bytes{${CADVISOR},${BUSY},container!="",image!=""} > ${8 * MI}`,
  `container_memory_working_set_bytes{${CADVISOR},${BUSY},container="",image=""} > ${8 * MI}`,
  `container_memory_working_set_bytes{${CADVISOR},id="/"} < on () machine_memory_bytes`,
  ...["rss", "cache", "swap"].map((name) => `container_memory_${name}{${BUSY},container="main",image!=""}`),
  `container_cpu_cfs_throttled_periods_total{${BUSY},container!=""} / container_cpu_cfs_periods_total > 0`,
  `container_spec_memory_limit_bytes{${BUSY},container="main"} == ${64 * MI}`,
  ...["bytes", "packets"].map((name) => `container_network_receive_${name}_total{${BUSY},interface="eth0"} > 0`),
  `container_network_transmit_packets_dropped_total{${BUSY}}`,
  `prober_probe_total{${BUSY},container="main",probe_type="Readiness",result="successful"} > 0`,
  `rate(container_cpu_usage_seconds_total{job="/metrics/resource",${BUSY},container="main"}[1m]) > 0.005`,
  `time() - container_start_time_seconds{job="/metrics/resource",${BUSY},container="main"} < 600`,
  `pod_memory_working_set_bytes{${BUSY}} < on () node_memory_working_set_bytes`,
  "node_cpu_usage_seconds_total > 0",
  'kubelet_node_name{node!=""} == 1',
  "kubelet_running_pods > 0",
  'kubelet_running_containers{container_state="running"} > 0',
  'volume_manager_total_volumes{state="actual_state_of_world"} > 0',
  'kubelet_runtime_operations_total{operation_type="run_podsandbox"} > 0',
  "histogram_quantile(0.99, sum by (le) (kubelet_pod_start_duration_seconds_bucket)) > 0",
  "histogram_quantile(0.99, sum by (le) (kubelet_pod_worker_duration_seconds_bucket)) > 0",
];

const QUICK_AUTOSCALER = ["sync-period=1s", "downscale-stabilization=1s", "cpu-initialization-period=0s"].map(
  (setting) => `--kube-controller-manager-arg=horizontal-pod-autoscaler-${setting}`,
);

/** What a kubelet tells those who monitor it, and the metrics API on top of that. */
export function metricsSuite(setup) {
  const isAllProa = setup.hasProaKubelet && setup.hasProaServer;
  const stack = new AsyncDisposableStack();
  let pods: Pods;
  const fromKubelet = async (path) => {
    const { body } = await pods.api.request("GET", `/api/v1/nodes/${pods.cluster.host.name}/proxy${path}`);
    return JSON.parse(body);
  };

  beforeAll(async () => {
    const flags = isAllProa ? QUICK_AUTOSCALER : [];
    pods = await Pods.open(await setup.start(await setup.openHost(stack), { flags }));
    const fill = "dd if=/dev/zero of=/memory/f bs=1M count=8; dd if=/dev/urandom of=/disk/f bs=1M count=2";
    const main = container("main", `${fill}; httpd -p 8080; while :; do :; done`, {
      resources: { limits: { cpu: "50m", memory: "64Mi" } },
      readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
      volumeMounts: ["memory", "disk"].map((name) => ({ name, mountPath: `/${name}` })),
    });
    const volumes = [
      { name: "memory", emptyDir: { medium: "Memory", sizeLimit: "16Mi" } },
      { name: "disk", emptyDir: {} },
    ];
    await pods.create("busy", { containers: [main], volumes }, { labels: { app: "busy" } });
    await pods.until("busy", { Ready: "True" });
  });
  afterAll(() => stack.disposeAsync());

  describe.concurrent("monitoring", () => {
    test("/stats/summary has the use of the node, and of each pod, container and volume", () =>
      eventually(async () => {
        const { node, pods: all } = await fromKubelet("/stats/summary");
        const pod = all.find(({ podRef }) => podRef.name === "busy");
        const [main] = pod.containers;
        const inMebibytes = (bytes) => Math.round(bytes / MI);
        const volume = (name) => pod.volume.find((it) => it.name === name);
        expect(main.cpu.usageNanoCores).toBeGreaterThan(5e6);
        expect(main.cpu.usageNanoCores).toBeLessThan(80e6);
        expect(main.memory.workingSetBytes).toBeGreaterThan(8 * MI);
        expect(main.memory.workingSetBytes + main.memory.availableBytes).toBe(64 * MI);
        expect(main.logs.usedBytes).toBeGreaterThan(0);
        expect(main.rootfs.capacityBytes).toBe(node.runtime.imageFs.capacityBytes);
        expect([volume("memory").usedBytes, volume("memory").capacityBytes].map(inMebibytes)).toEqual([8, 16]);
        expect([volume("disk").usedBytes, pod["ephemeral-storage"].usedBytes].map(inMebibytes)).toEqual([2, 2]);
        expect(volume("disk").inodesUsed).toBe(2);
        expect(pod.network).toMatchObject({ name: "eth0", rxBytes: expect.any(Number) });
        expect(node.memory.workingSetBytes).toBeGreaterThan(pod.memory.workingSetBytes);
        expect(node.systemContainers.map(({ name }) => name)).toContain("pods");
        expect(node.fs.availableBytes).toBeLessThan(node.fs.capacityBytes);
        expect(node.rlimit.curproc).toBeLessThan(node.rlimit.maxpid);
      }));

    test("/configz has the settings in force", async () => {
      expect((await fromKubelet("/configz")).kubeletconfig).toMatchObject({
        port: 10250,
        maxPods: 110,
        clusterDomain: "cluster.local",
        containerLogMaxSize: "10Mi",
        evictionPressureTransitionPeriod: "5m0s",
        authorization: { mode: "Webhook" },
      });
    });

    test.skipIf(setup.isVirtual)("Prometheus scrapes all four endpoints, and answers the usual queries", async () => {
      const { cluster } = pods;
      await cluster.kubectl(["create", "clusterrole", "scraper", "--verb=get", "--resource=nodes/metrics"]);
      const binding = ["scraper", "--clusterrole=scraper", "--serviceaccount=default:default"];
      await cluster.kubectl(["create", "clusterrolebinding", ...binding]);
      const credentials = (await cluster.kubectl(["create", "token", "default"])).trim();
      const jobs = ENDPOINTS.map((path) => ({
        job_name: path,
        metrics_path: path,
        scheme: "https",
        authorization: { credentials },
        tls_config: { insecure_skip_verify: true },
        static_configs: [{ targets: [`${cluster.host.address}:10250`] }],
      }));
      await cluster.host.writeFile(
        "/run/prometheus.yaml",
        JSON.stringify({ global: { scrape_interval: "2s" }, scrape_configs: jobs }),
      );
      const flags = [
        "--config.file=/run/prometheus.yaml",
        "--storage.tsdb.path=/run/tsdb",
        "--web.listen-address=127.0.0.1:9090",
      ];
      const prometheus = await cluster.host.start(toolPath("prometheus"), flags, { logName: "prometheus" });
      const url = `http://127.0.0.1:${await cluster.host.forward(9090)}/api/v1/query?query=`;
      for (const query of QUERIES) {
        await eventually(async () => {
          const { data } = await (await fetch(url + encodeURIComponent(query))).json();
          expect(data.result, query).not.toEqual([]);
        });
      }
      await prometheus.stop();
    });

    test.runIf(setup.hasProaServer)("kubectl top shows nodes, pods and containers, also to a viewer", async () => {
      const { cluster } = pods;
      const top = (...args) => cluster.kubectl(["top", ...args, "--no-headers"]);
      await cluster.kubectl(["create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer"]);
      await eventually(async () => {
        expect(await top("nodes")).toMatch(new RegExp(`^${cluster.host.name} +\\d+m +\\d+% +[1-9]\\d+Mi +\\d+% *\n$`));
        expect(await top("pods", "-l", "app=busy", "--as=viewer")).toMatch(/^busy +[1-9]\dm +(8|9|1\d)Mi *\n$/);
        expect(await top("pod", "busy", "--containers")).toMatch(/^busy +main +\d+m/);
      });
      await expect(top("pods", "--as=stranger")).rejects.toThrow("Forbidden");
    });

    test.runIf(isAllProa)("an autoscaler scales a busy Deployment up, and down once it is idle", async () => {
      const labels = { app: "worker" };
      const work = container("work", "until [ -e /host/rest ]; do :; done; exec sleep 3600", {
        resources: { limits: { cpu: "100m" } },
        volumeMounts: [{ name: "host", mountPath: "/host" }],
      });
      const volumes = [{ name: "host", hostPath: { path: "/run/worker", type: "DirectoryOrCreate" } }];
      const template = {
        metadata: { labels },
        spec: { containers: [work], volumes, terminationGracePeriodSeconds: 1 },
      };
      const deployments = "/apis/apps/v1/namespaces/default/deployments";
      await pods.api.request("POST", deployments, {
        metadata: { name: "worker" },
        spec: { selector: { matchLabels: labels }, template },
      });
      await pods.cluster.kubectl(["autoscale", "deployment/worker", "--min=1", "--max=2", "--cpu=30%"]);
      const untilReplicas = (replicas) =>
        eventually(async () => {
          const deployment = JSON.parse((await pods.api.request("GET", `${deployments}/worker`)).body);
          expect(deployment).toMatchObject({ spec: { replicas }, status: { readyReplicas: replicas } });
        });
      await untilReplicas(2);
      await pods.onHost("touch /run/worker/rest");
      await untilReplicas(1);
      await pods.untilEvent("worker", /SuccessfulRescale: New size: 1; reason: All metrics below target/);
    });
  });
}
