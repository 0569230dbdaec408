import { afterAll, beforeAll, test } from "vitest";
import { openNetwork, startProa } from "../../support/index.ts";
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

test.concurrent("Helm installs, upgrades, rolls back, tests and uninstalls a chart with hooks and a CRD", ({
  expect,
}) => helmStory(proa, expect));

test.concurrent("an operator in a pod elects a leader, answers webhooks and runs its finalizer", ({ expect }) =>
  operatorStory(proa, expect));

test.concurrent("Prometheus in a pod discovers and scrapes the API server, the kubelet and a pod", ({ expect }) =>
  prometheusStory(proa, expect));
