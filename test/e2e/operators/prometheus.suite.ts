import { toolPath } from "../../support/index.ts";
import { accountWith, addManifest, deployment, hostProgramPod } from "../../support/manifests.ts";
import { container, eventually } from "../../support/pods.ts";

const NAME = "prometheus";
const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const metadata = { namespace: NAME, name: NAME };

const keep = (label, regex) => ({ action: "keep", source_labels: [`__meta_kubernetes_${label}`], regex });
const secureJob = (job_name, role, more) => ({
  job_name,
  kubernetes_sd_configs: [{ role }],
  scheme: "https",
  tls_config: { ca_file: `${ACCOUNT}/ca.crt` },
  authorization: { credentials_file: `${ACCOUNT}/token` },
  ...more,
});

const CONFIG = {
  global: { scrape_interval: "2s", scrape_timeout: "2s" },
  scrape_configs: [
    secureJob("apiserver", "endpoints", { relabel_configs: [keep("service_name", "kubernetes")] }),
    secureJob("kubelet", "node"),
    secureJob("resource", "node", { metrics_path: "/metrics/resource" }),
    secureJob("cadvisor", "node", {
      relabel_configs: [
        { target_label: "__address__", replacement: "kubernetes.default.svc:443" },
        {
          source_labels: ["__meta_kubernetes_node_name"],
          target_label: "__metrics_path__",
          replacement: "/api/v1/nodes/$1/proxy/metrics/cadvisor",
        },
      ],
    }),
    {
      job_name: "pods",
      kubernetes_sd_configs: [{ role: "pod" }],
      relabel_configs: [keep("pod_annotation_prometheus_io_scrape", "true")],
    },
  ],
};

const EXPORTER = "trap 'exit 0' TERM; echo 'greetings_total 42' >/tmp/metrics; httpd -f -p 9100 -h /tmp & wait";

export async function prometheusStory(proa, expect) {
  const pod = hostProgramPod({
    command: [toolPath("prometheus"), "--config.file=/config/prometheus.yml", "--storage.tsdb.path=/tmp/data"],
    volumes: { "/config": { configMap: { name: NAME } } },
  });
  const exporter = { containers: [container("exporter", EXPORTER, { ports: [{ containerPort: 9100 }] })] };
  await addManifest(proa, NAME, [
    ...accountWith(NAME, [
      {
        apiGroups: [""],
        resources: ["nodes", "nodes/metrics", "nodes/proxy", "services", "endpoints", "pods"],
        verbs: ["get", "list", "watch"],
      },
      { nonResourceURLs: ["/metrics"], verbs: ["get"] },
    ]),
    { apiVersion: "v1", kind: "ConfigMap", metadata, data: { "prometheus.yml": JSON.stringify(CONFIG) } },
    { apiVersion: "v1", kind: "Service", metadata, spec: { selector: { app: NAME }, ports: [{ port: 9090 }] } },
    deployment(NAME, NAME, 1, { ...pod, serviceAccountName: NAME }),
    deployment(NAME, "exporter", 1, exporter, { annotations: { "prometheus.io/scrape": "true" } }),
  ]);

  const api = await proa.connect();
  const ask = async (path) => {
    const { status, body } = await api.request(
      "GET",
      `/api/v1/namespaces/${NAME}/services/${NAME}:9090/proxy/api/v1/${path}`,
    );
    expect(status, body).toBe(200);
    return JSON.parse(body).data;
  };
  const untilValue = (query, check) =>
    eventually(async () =>
      check(expect(Number((await ask(`query?query=${encodeURIComponent(query)}`)).result[0]?.value[1]), query)),
    );

  for (const { job_name } of CONFIG.scrape_configs) {
    await eventually(async () => {
      const targets = (await ask("targets?state=active")).activeTargets.filter(
        ({ scrapePool }) => scrapePool === job_name,
      );
      expect(
        targets.map(({ health, lastError }) => health + lastError),
        job_name,
      ).toEqual(["up"]);
    });
  }
  const own = `namespace="${NAME}",container="main"`;
  await untilValue('greetings_total{job="pods"}', (value) => value.toBe(42));
  await untilValue('sum(apiserver_request_total{job="apiserver",resource="nodes"})', (value) =>
    value.toBeGreaterThan(0),
  );
  await untilValue('kubelet_running_pods{job="kubelet"}', (value) => value.toBeGreaterThanOrEqual(2));
  await untilValue(`container_memory_working_set_bytes{job="cadvisor",${own}}`, (value) =>
    value.toBeGreaterThan(2 ** 20),
  );
  await untilValue(`container_cpu_usage_seconds_total{job="resource",${own}}`, (value) => value.toBeGreaterThan(0));
}
