import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, startProa } from "../support/index.ts";
import { container, eventually, Pods } from "../support/pods.ts";
import type { Proa } from "../support/proa.ts";

let network: Awaited<ReturnType<typeof openNetwork>>;
let proa: Proa;
let pods: Pods;

beforeAll(async () => {
  network = await openNetwork();
  proa = await startProa(await network.addHost());
  pods = await Pods.open(proa);
});
afterAll(() => network?.[Symbol.asyncDispose]());

const TIMEOUT = "--timeout=120s";
const kubectl = (...args) => proa.kubectl(args);
const apply = (apiVersion, kind, name, spec) =>
  proa.kubectl(["apply", "-f", "-"], { stdin: JSON.stringify({ apiVersion, kind, metadata: { name }, spec }) });
const templateOf = (app) => ({ metadata: { labels: { app } }, spec: { containers: [container("main")] } });
const setOf = (app, spec) => ({ selector: { matchLabels: { app } }, template: templateOf(app), ...spec });
const podsOf = async (app) => (await pods.read(`pods?labelSelector=app%3D${app}`)).items;

test("kubectl drain stops at a disruption budget, and ends once that allows it", async () => {
  const drain = (timeout) => kubectl("drain", proa.host.name, "--ignore-daemonsets", timeout);
  const phases = async () => (await podsOf("guarded")).map(({ status }) => status.phase).sort();
  await apply("apps/v1", "Deployment", "guarded", setOf("guarded", { replicas: 2 }));
  await apply("apps/v1", "DaemonSet", "daemon", setOf("daemon", {}));
  await apply("policy/v1", "PodDisruptionBudget", "guarded", {
    minAvailable: 1,
    selector: { matchLabels: { app: "guarded" } },
  });
  await kubectl("rollout", "status", "daemonset/daemon", TIMEOUT);
  await kubectl("wait", "pdb/guarded", "--for=jsonpath={.status.disruptionsAllowed}=1", TIMEOUT);

  // The one node is cordoned, so the evicted pod's replacement cannot start.
  await expect(drain("--timeout=8s")).rejects.toThrow("disruption budget");
  await eventually(async () => expect(await phases()).toEqual(["Pending", "Running"]));
  await kubectl("patch", "pdb/guarded", "-p", JSON.stringify({ spec: { minAvailable: 0 } }));
  await drain(TIMEOUT);
  await eventually(async () => expect(await phases()).toEqual(["Pending", "Pending"]));
  expect(await podsOf("daemon")).toMatchObject([{ status: { phase: "Running" } }]);
  await kubectl("uncordon", proa.host.name);
  await eventually(async () => expect(await phases()).toEqual(["Running", "Running"]));
});
