import { afterAll, beforeAll, describe, expect } from "vitest";
import { describeNodeSetups } from "../../support/node-setups.ts";
import { eventually, Pods } from "../../support/pods.ts";
import { crowdingSuite } from "./crowding.suite.ts";
import { environmentSuite } from "./environment.suite.ts";
import { lifecycleSuite } from "./lifecycle.suite.ts";
import { STATIC_PODS } from "./parts.ts";
import { resourcesSuite } from "./resources.suite.ts";
import { restartsSuite } from "./restarts.suite.ts";
import { securitySuite } from "./security.suite.ts";
import { staticPodsSuite } from "./static-pods.suite.ts";
import { storageSuite } from "./storage.suite.ts";
import { virtualSuite } from "./virtual.suite.ts";
import { volumesSuite } from "./volumes.suite.ts";

const KUBELET = {
  "allowed-unsafe-sysctls": "net.core.*",
  "kube-reserved": "cpu=100m,memory=60Mi",
  "system-reserved": "cpu=50m,memory=40Mi",
  "max-pods": 90,
  "pod-manifest-path": STATIC_PODS,
  "pod-max-pids": 200,
};

describeNodeSetups((setup) => {
  const stack = new AsyncDisposableStack();
  const pods = new Pods();

  beforeAll(async () => {
    const host = await setup.openHost(stack);
    await host.run("mkdir", ["-p", STATIC_PODS]);
    Object.assign(pods, await Pods.open(await setup.start(host, { kubelet: KUBELET })));
  });
  afterAll(() => stack.disposeAsync());

  describe("a pod", { concurrent: true }, () => {
    for (const suite of [
      lifecycleSuite,
      environmentSuite,
      securitySuite,
      volumesSuite,
      storageSuite,
      resourcesSuite,
      staticPodsSuite,
    ]) {
      suite(pods, setup);
    }
  });

  describe("with the node to themselves", () => {
    beforeAll(async () => {
      await pods.read("pods?gracePeriodSeconds=1", "DELETE");
      await eventually(async () => expect((await pods.read("pods")).items).toEqual([]));
    });
    crowdingSuite(pods, setup);
    describe.runIf(setup.hasProaKubelet && setup.hasProaServer && !setup.isJoined)("proa", () => restartsSuite(pods));
    describe.runIf(setup.isVirtual)("on a kernel of its own", () => virtualSuite(pods));
  });
});
