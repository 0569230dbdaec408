import { afterAll, beforeAll, expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { describeNodeSetups, SETUPS } from "../../support/node-setups.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { send } from "./claims.ts";
import { lines, readNode, startProgram, waiting } from "./parts.ts";

const API = "/apis/resource.k8s.io/v1";
const DRIVER = "cards.proa.test";
const LIST_CARDS = "ls /dev | grep card; true";

const upstream = SETUPS.find(({ hasProaKubelet }) => !hasProaKubelet);
const later = SETUPS.filter(({ hasOtherContainerd }) => hasOtherContainerd);
// CDI is on by default from containerd 2.
const onTheLatest = later.slice(-1).map(({ openHost }) => ({ ...upstream, openHost }));

describeNodeSetups(
  (setup) => {
    const stack = new AsyncDisposableStack();
    const pods = new Pods();
    const isAllProa = setup.hasProaKubelet && setup.hasProaServer;
    let driver;
    let hasCdi;

    const startDriver = async (version = "v1") => {
      driver = await startProgram(
        pods.cluster.host,
        "dra-driver",
        [version, pods.cluster.kubeconfigPath],
        "registered",
      );
    };
    const callsFor = async (prefix) =>
      lines(await pods.onHost("cat /var/lib/tests/dra-calls")).filter((line) => line.split(" ")[1].startsWith(prefix));
    const asking = (...names) => ({
      devices: { requests: names.map((name) => ({ name, exactly: { deviceClassName: "cards" } })) },
    });
    const claiming = (name, script, request = undefined) =>
      container(name, script, { resources: { claims: [{ name: "own", request }] } });
    const having = (source, ...containers) => ({
      nodeName: undefined,
      resourceClaims: [{ name: "own", ...source }],
      containers,
    });

    beforeAll(async () => {
      const host = await setup.openHost(stack);
      await host.run("mkdir", ["-p", "/var/lib/tests"]);
      Object.assign(pods, await Pods.open(await setup.start(host)));
      hasCdi = !/:\/\/1\.6\./.test((await readNode(pods)).status.nodeInfo.containerRuntimeVersion);
      await startDriver();
      await send(pods, "POST", `${API}/deviceclasses`, { metadata: { name: "cards" }, spec: {} });
      const pool = { name: host.name, generation: 1, resourceSliceCount: 1 };
      await send(pods, "POST", `${API}/resourceslices`, {
        metadata: { name: "cards" },
        spec: { driver: DRIVER, nodeName: host.name, pool, devices: [{ name: "card0" }, { name: "card1" }] },
      });
      const template = { metadata: { name: "pair" }, spec: { spec: asking("left", "right") } };
      await send(pods, "POST", `${API}/namespaces/default/resourceclaimtemplates`, template);
    });
    afterAll(() => stack.disposeAsync());

    test("each container gets the devices that it names, or is told that its runtime is too old", async () => {
      const containers = [
        claiming("both", LIST_CARDS),
        claiming("one", LIST_CARDS, "right"),
        container("none", LIST_CARDS),
      ];
      const spec = having({ resourceClaimTemplateName: "pair" }, ...containers);
      if (hasCdi) {
        expect(await pods.run("parts", spec)).toEqual({
          both: "card0\ncard1\n",
          one: expect.stringMatching(/^card.\n$/),
          none: "",
        });
        // Before its end is reported.
        expect(await callsFor("parts")).toHaveLength(2);
      } else {
        await pods.create("parts", { ...spec, restartPolicy: "Never" });
        const refused = waiting("CreateContainerConfigError", "need containerd 1.7.2 or later");
        await pods.until("parts", { containerStatuses: [refused, { state: { terminated: {} } }, refused] });
        await pods.untilEvent("parts", /Failed: the devices of a ResourceClaim need containerd 1\.7\.2 or later/);
      }
      await pods.remove("parts");
      expect((await callsFor("parts")).map((line) => line.split(" ")[0])).toEqual(["prepare", "unprepare"]);
    });

    test("a claim that two pods share is unprepared when the last has gone, whatever restarts meanwhile", async () => {
      await send(pods, "POST", `${API}/namespaces/default/resourceclaims`, {
        metadata: { name: "shared" },
        spec: asking("any"),
      });
      const spec = having({ resourceClaimName: "shared" }, hasCdi ? claiming("main", "") : container("main"));
      await Promise.all([pods.start("one", spec), pods.start("two", spec)]);
      await pods.remove("one");
      expect(await callsFor("shared")).not.toContain("unprepare shared");
      await driver.stop();
      if (isAllProa) await pods.cluster.kill().then(() => pods.cluster.start());
      await pods.read("pods/two", "DELETE");
      if (isAllProa) await pods.untilEvent("two", /FailedUnprepareDynamicResources: DRA driver .* is not registered/);
      await startDriver("v1beta1");
      await pods.untilGone("two");
      expect((await callsFor("shared")).filter((line) => line.startsWith("un"))).toEqual(["unprepare shared"]);
    });

    test.runIf(fullRun && isAllProa)(
      "a device is never prepared for two claims, even after a pod is deleted by force",
      async () => {
        const main = hasCdi ? claiming("main", "sleep 3600") : container("main", "sleep 3600");
        const spec = { ...having({ resourceClaimTemplateName: "pair" }, main), terminationGracePeriodSeconds: 4 };
        await pods.start("turn-a", spec);
        await pods.create("turn-b", spec);
        await pods.untilEvent("turn-b", /FailedScheduling: .*cannot allocate all claims/);
        await pods.read("pods/turn-a?gracePeriodSeconds=0", "DELETE");
        await pods.until("turn-b", { Ready: "True" });
        if (hasCdi) expect(await pods.exec("turn-b", "head -qc2 /dev/card0 /dev/card1 | wc -c")).toBe("4\n");
        await pods.remove("turn-b");
        expect((await callsFor("turn")).map((line) => line.replace(/-own.*/, ""))).toEqual([
          "prepare turn-a",
          "unprepare turn-a",
          "prepare turn-b",
          "unprepare turn-b",
        ]);
      },
    );

    test.runIf(fullRun)("the slices of a driver that has crashed are removed", async () => {
      expect((await send(pods, "GET", `${API}/resourceslices`)).items).toHaveLength(1);
      await driver.stop("SIGKILL");
      await eventually(async () => expect((await send(pods, "GET", `${API}/resourceslices`)).items).toEqual([]));
    });
  },
  [SETUPS[0], ...later, ...onTheLatest],
);
