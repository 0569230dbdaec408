import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { generateKey } from "../../../internal/pki/credential.ts";
import { issueLeaf } from "../../../internal/pki/leaf.ts";
import { signAuthority } from "../../../internal/pki/sign.ts";
import { openNetwork, startProa, toolPath } from "../../support/index.ts";
import { addManifest } from "../../support/manifests.ts";

const HELM = process.env.PROA_TEST_HELM || toolPath("helm");
const FILES = "/var/lib/charts";
const REPOSITORY = "127.0.0.1:5443";
const CHARTS = "/apis/helm.cattle.io/v1/namespaces/default/helmcharts";
const CONFIGS = "/apis/helm.cattle.io/v1/namespaces/default/helmchartconfigs";
const CORE = "/api/v1/namespaces/default";

const running = new AsyncDisposableStack();
let host;
let proa;
let api;
let chartContent;

beforeAll(async () => {
  host = await running.use(await openNetwork()).addHost({ hide: ["helm"] });
  // As an operator leaves it who made the folder before the first start.
  await onHost(`umask 022; mkdir -p ${FILES} /var/lib/proa/server/manifests /var/lib/proa/server/static /opt/bin`);
  await host.run(HELM, ["package", join(import.meta.dirname, "charts/plain"), `--destination=${FILES}`]);
  chartContent = await onHost(`base64 ${FILES}/plain-1.0.0.tgz`);
  await addManifest({ host }, "early", [helmChart("early", { chartContent })]);
  const flags = ["--disable-agent", "--disable-scheduler", "--disable-controller-manager"];
  proa = await startProa(host, { flags, env: { PATH: "/opt/bin:/usr/bin:/bin" } });
  api = await proa.connect();
});
afterAll(() => running.disposeAsync());

const onHost = async (script) => (await host.run("sh", ["-c", script])).stdout;
const helmChart = (name, spec) => ({ apiVersion: "helm.cattle.io/v1", kind: "HelmChart", metadata: { name }, spec });

async function call(method, path, body) {
  const answer = await api.request(method, path, body);
  if (answer.status === 404 && method === "GET") return undefined;
  expect(answer.status, answer.body).toBeLessThan(300);
  return JSON.parse(answer.body);
}
const create = (name, spec) => call("POST", CHARTS, helmChart(name, spec));
const change = (name, spec) =>
  proa.kubectl(["patch", "helmchart", name, "--type=merge", "-p", JSON.stringify({ spec })]);
const putSecret = (name, stringData) => call("POST", `${CORE}/secrets`, { metadata: { name }, stringData });
const putMap = (name, data) => call("POST", `${CORE}/configmaps`, { metadata: { name }, data });

/** The condition, once it is of the present generation. */
async function told(name, type = "Ready") {
  const chart = await call("GET", `${CHARTS}/${name}`);
  const found = chart?.status?.conditions.find(
    (it) => it.type === type && it.observedGeneration === chart.metadata.generation,
  );
  return found ? `${found.status} ${found.reason}: ${found.message}` : "";
}
const until = (name, pattern, type) => expect.poll(() => told(name, type)).toMatch(pattern);
const untilDeployed = (name) => until(name, /^True Deployed/);

async function shown(name, namespace = "default") {
  const map = await call("GET", `/api/v1/namespaces/${namespace}/configmaps/${name}`);
  return map && JSON.parse(map.data.shown);
}
async function history(name) {
  const { items } = await call("GET", `/api/v1/secrets?labelSelector=owner=helm,name=${name}`);
  return items.map(({ metadata }) => metadata.labels.status);
}
const helmProcesses = async () => (await onHost("grep -lx helm /proc/[0-9]*/comm 2>/dev/null | cut -d/ -f3")).trim();

test("a chart in the manifests folder says that helm is absent, and is installed once it is there", async () => {
  await until("early", /^True HelmNotFound: helm is not installed on \S+: put Helm 3 or 4 in/, "Failed");
  await host.run("ln", ["-s", HELM, "/opt/bin/helm"]);
  await untilDeployed("early");
  expect(await told("early", "Failed")).toMatch(/^False/);
  expect(await shown("early")).toEqual({ a: "chart" });
  expect(await proa.kubectl(["get", "helmcharts"])).toMatch(/early +Deployed/);
});

test("values rank as in k3s, follow their Secret and their HelmChartConfig, and go with the HelmChart", async () => {
  const from = (first, source) => ({
    shown: Object.fromEntries([..."bcdefg"].filter((it) => it >= first).map((it) => [it, source])),
  });
  const file = (first, source) => JSON.stringify(from(first, source));
  await call("POST", CONFIGS, {
    ...helmChart("ranked", { valuesContent: file("e", "config"), valuesSecrets: [{ name: "values", keys: ["late"] }] }),
    kind: "HelmChartConfig",
  });
  const set = { "shown.g": "--set=a,b", "shown.count": 3, "shown.text": "007" };
  await create("ranked", {
    chartContent,
    targetNamespace: "target",
    createNamespace: true,
    jobImage: "unused",
    valuesContent: file("b", "content"),
    values: from("c", "values"),
    valuesSecrets: [
      { name: "values", keys: ["early"] },
      { name: "optional", keys: ["any"], ignoreUpdates: true },
    ],
    set,
  });
  await until("ranked", /MissingInput: the namespace default has no Secret values with the key early/);
  await putSecret("values", { early: file("d", "secret"), late: file("f", "config secret") });
  await untilDeployed("ranked");
  const own = { a: "chart", b: "content", c: "values", g: "--set=a,b", count: 3, text: "007" };
  expect(await shown("ranked", "target")).toEqual({ ...own, d: "secret", e: "config", f: "config secret" });
  expect(await told("ranked", "FieldsIgnored")).toMatch(/^True NoEffect: spec.jobImage: helm runs on the server/);

  await call("DELETE", `${CONFIGS}/ranked`);
  await expect.poll(() => shown("ranked", "target")).toEqual({ ...own, d: "secret", e: "secret", f: "secret" });
  await call("PUT", `${CORE}/secrets/values`, {
    metadata: { name: "values" },
    stringData: { early: file("d", "new") },
  });
  await expect.poll(() => shown("ranked", "target")).toEqual({ ...own, d: "new", e: "new", f: "new" });

  await change("ranked", { targetNamespace: "elsewhere" });
  await until("ranked", /InvalidSpec: the release is in the namespace target/);
  await proa.kubectl(["delete", "helmchart", "ranked"]);
  expect([await shown("ranked", "target"), await history("ranked")]).toEqual([undefined, []]);
});

test("charts come from a repository, a registry, a URL and the static folder", async () => {
  const key = generateKey();
  const repoCA = await signAuthority({ commonName: "charts", key });
  const profile = { usage: "server", commonName: "charts", names: ["127.0.0.1"] };
  const leaf = await issueLeaf({ key, certificate: repoCA }, profile, Date.now() + 86_400_000);
  await host.writeFile(`${FILES}/tls.crt`, leaf.certificate);
  await host.writeFile(`${FILES}/tls.key`, leaf.key);
  await onHost(`cp ${FILES}/plain-1.0.0.tgz /var/lib/proa/server/static/`);
  const program = join(import.meta.dirname, "repository-program.ts");
  const server = await host.start(process.execPath, [program, "5443", "-u:a b", FILES], { logName: "repository" });
  await expect.poll(() => server.log()).toContain("listening");
  await putMap("ca", { "ca.crt": repoCA });
  await putSecret("login", { username: "-u", password: "a b" });
  await putSecret("docker", {
    ".dockerconfigjson": JSON.stringify({ auths: { [REPOSITORY]: { auth: btoa("-u:a b") } } }),
  });

  const repository = { repo: `https://${REPOSITORY}`, chart: "plain", repoCAConfigMap: { name: "ca" } };
  const registry = { chart: `oci://${REPOSITORY}/charts/plain`, version: "1.0.0", repoCA };
  const specs = {
    repository: { ...repository, authSecret: { name: "login" }, version: "^1" },
    registry: { ...registry, dockerRegistrySecret: { name: "docker" } },
    "registry-login": { ...registry, authSecret: { name: "login" }, driver: "configmap" },
    url: { chart: `https://${REPOSITORY}/public/plain.tgz`, insecureSkipTLSVerify: true },
    static: { chart: "https://%{KUBERNETES_API}%/static/plain-1.0.0.tgz" },
  };
  for (const [name, spec] of Object.entries(specs)) await create(name, spec);
  await create("no-login", { ...repository, backOffLimit: 0 });
  await create("dashes", { ...specs.repository, chart: "--help", backOffLimit: 0 });
  for (const name of Object.keys(specs)) {
    await untilDeployed(name);
    expect(await shown(name)).toEqual({ a: "chart" });
  }
  await until("no-login", /FetchFailed: .*401 Unauthorized.*backOffLimit is reached/s);
  await until("dashes", /FetchFailed: .*"--help".* not found/);
});

test("a failed release is reinstalled, or with abort left until its settings change", async () => {
  await create("again", { chartContent, set: { failsWithout: "cure" } });
  await create("left", { chartContent, set: { failsWithout: "cure" }, failurePolicy: "abort" });
  await until("again", /^True InstallFailed: .*Not_Valid/s, "Failed");
  await until("left", /Aborted: revision 1 failed.*Not_Valid/s);
  await putMap("cure");
  await untilDeployed("again");
  expect([await history("again"), await history("left")]).toEqual([["deployed"], ["failed"]]);
  await change("left", { set: null });
  await untilDeployed("left");
  expect(await history("left")).toEqual(["superseded", "deployed"]);
});

test("helm has no privilege and no view of the data, and a kill midway upgrades nothing else", async () => {
  await create("cut", { chartContent, set: { hangsWithout: "go" } });
  await create("hung", { chartContent, set: { hangsWithout: "never" } });
  await expect.poll(() => Promise.all([shown("cut"), shown("hung")])).toEqual([{ a: "chart" }, { a: "chart" }]);
  await proa.kubectl(["delete", "helmchart", "hung"]);
  expect([await shown("hung"), await history("hung")]).toEqual([undefined, []]);

  await expect.poll(helmProcesses).toMatch(/^\d+$/);
  const pid = await helmProcesses();
  const status = await host.readFile(`/proc/${pid}/status`);
  for (const line of [/^Uid:(\s+61000){4}$/m, /^Groups:\s*$/m, /^CapEff:\s+0+$/m, /^NoNewPrivs:\s+1$/m])
    expect(status).toMatch(line);
  expect(await onHost(`ls -A /proc/${pid}/root/var/lib/proa`)).toBe("");

  const { uid } = (await call("GET", `${CORE}/configmaps/cut`)).metadata;
  await putMap("go");
  await proa.kill();
  await expect.poll(helmProcesses).toBe("");
  await proa.start();
  api = await proa.connect();
  await untilDeployed("cut");
  expect(await history("cut")).toEqual(["deployed"]);
  expect((await call("GET", `${CORE}/configmaps/cut`)).metadata.uid).toBe(uid);

  await change("early", { timeout: "10m" });
  await untilDeployed("early");
  expect(await history("early")).toEqual(["deployed"]);
  await expect.poll(() => onHost("ls -A /var/lib/proa/server/helm")).toBe("");
});
