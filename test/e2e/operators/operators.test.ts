import { afterAll, beforeAll, test } from "vitest";
import { openNetwork, startProa } from "../../support/index.ts";
import { kubectlIn } from "../../support/manifests.ts";
import { helmStory } from "./helm.suite.ts";
import { operatorStory } from "./operator.suite.ts";
import { prometheusStory } from "./prometheus.suite.ts";

const running = new AsyncDisposableStack();
let proa;

beforeAll(async () => {
  proa = await startProa(await running.use(await openNetwork()).addHost());
  await proa.untilNodeReady();
});
afterAll(() => running.disposeAsync());

test.concurrent.for([
  ["Helm installs, upgrades, rolls back, tests and uninstalls a chart with hooks and a CRD", "web", helmStory],
  ["an operator in a pod elects a leader, answers webhooks and runs its finalizer", "greeter", operatorStory],
  ["Prometheus in a pod discovers and scrapes the API server, the kubelet and a pod", "prometheus", prometheusStory],
])("%s", async ([, namespace, story], { expect, onTestFailed }) => {
  onTestFailed(async () => {
    const kubectl = (line) => kubectlIn(proa, namespace)(line, { allowFailure: true });
    const looks = ["get addons,pods --all-namespaces", "get events", "logs --selector=app --prefix"];
    console.log((await Promise.all(looks.map(kubectl))).join("\n"));
  });
  await story(proa, expect);
});
