import { describe, expect, test } from "vitest";
import { fullRun, startProa, startUpstream } from "../support/index.ts";
import { container, eventually } from "../support/pods.ts";
import { metricsSuite } from "./metrics.suite.ts";

const QUICK_AUTOSCALER = ["sync-period=1s", "downscale-stabilization=1s", "cpu-initialization-period=0s"].map(
  (setting) => `--kube-controller-manager-arg=horizontal-pod-autoscaler-${setting}`,
);

describe("proa", () => metricsSuite((host) => startProa(host, { flags: QUICK_AUTOSCALER }), metricsApiTests));
describe.runIf(fullRun)("upstream", () => metricsSuite(startUpstream));

function metricsApiTests(podsOf) {
  test("kubectl top shows nodes, pods and containers, also to one who may only view", async () => {
    const { cluster } = podsOf();
    const top = (...args) => cluster.kubectl(["top", ...args, "--no-headers"]);
    await cluster.kubectl(["create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer"]);
    await eventually(async () => {
      expect(await top("nodes")).toMatch(new RegExp(`^${cluster.host.name} +\\d+m +\\d+% +[1-9]\\d+Mi +\\d+% *\n$`));
      expect(await top("pods", "-l", "app=busy", "--as=viewer")).toMatch(/^busy +[1-9]\dm +(8|9|1\d)Mi *\n$/);
      expect(await top("pod", "busy", "--containers")).toMatch(/^busy +main +\d+m/);
    });
    await expect(top("pods", "--as=stranger")).rejects.toThrow("Forbidden");
  });

  test("an autoscaler scales a busy Deployment up, and down again once it is idle", async () => {
    const pods = podsOf();
    const labels = { app: "worker" };
    const work = container("work", "until [ -e /host/rest ]; do :; done; exec sleep 3600", {
      resources: { limits: { cpu: "100m" } },
      volumeMounts: [{ name: "host", mountPath: "/host" }],
    });
    const volumes = [{ name: "host", hostPath: { path: "/run/worker", type: "DirectoryOrCreate" } }];
    const template = { metadata: { labels }, spec: { containers: [work], volumes, terminationGracePeriodSeconds: 1 } };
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
}
