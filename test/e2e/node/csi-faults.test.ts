import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { NODES, PERSISTENT_VOLUMES } from "../../../internal/api/generated/core-v1.ts";
import { VOLUME_ATTACHMENTS } from "../../../internal/api/generated/storage-v1.ts";
import { openNetwork } from "../../../internal/sandbox/network.ts";
import { LoopDriver } from "../../support/csi/loop-driver.ts";
import { fullRun } from "../../support/full-run.ts";
import { startAgent } from "../../support/mixed-clusters.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { placeTestImage, startProa } from "../../support/proa.ts";
import { asDevice, claimed } from "./claims.ts";
import { mounted } from "./parts.ts";

describe.runIf(fullRun)("a CSI volume, on the server a and the agent b,", () => {
  const stack = new AsyncDisposableStack();
  const pods = new Pods();
  let driver;
  let a;
  let b;
  let agent;

  const startB = async () => {
    const PROA_TOKEN = (await a.readFile("/var/lib/proa/server/token")).trim();
    agent = await startAgent(b, [`--server=https://${a.address}:6443`], { PROA_TOKEN });
  };
  const using = (claim, { name: nodeName }) => ({
    nodeName,
    securityContext: { fsGroup: 2000 },
    volumes: [claimed(claim)],
    containers: [container("main", "", mounted(claim))],
  });
  const newVolume = async (name, spec = {}) => `pvc-${(await driver.claim(name, spec)).metadata.uid}`;
  const methodsOn = async (host, id) => (await driver.calls(host, id)).map(({ method }) => method.slice(4, -6));

  beforeAll(async () => {
    driver = new LoopDriver(stack);
    const network = stack.use(await openNetwork());
    [a, b] = [await network.addHost({ name: "a" }), await network.addHost({ name: "b" })];
    Object.assign(pods, await Pods.open(await startProa(a)));
    await placeTestImage(b);
    await startB();
    await driver.install(pods.api, [a, b]);
  });
  afterAll(() => stack.disposeAsync());

  test("follows its pod to the other node, only once the first has let go", async () => {
    const id = await newVolume("moving");
    await pods.start("here", using("moving", a));
    await pods.exec("here", "echo kept >/moving/file");
    await pods.create("there", using("moving", b));
    await pods.untilEvent("there", /Multi-Attach/);
    await driver.steer(a, "hold", "nodeUnstageVolume");
    await pods.remove("here");
    await driver.untilCalled(a, id, "nodeUnstageVolume");
    await pods.run("witness", { containers: [container("main", "sleep 2")] });
    expect([driver.disks.hostsOf(id), await methodsOn(b, id)]).toEqual([["a"], []]);
    await driver.steer(a, "hold");
    await pods.until("there", { Ready: "True" });
    expect(await pods.exec("there", "cat /moving/file")).toBe("kept\n");
    await pods.remove("there");
    await driver.untilAllReleased();
    for (const host of [a, b]) expect(await methodsOn(host, id)).toEqual(["Stage", "Publish", "Unpublish", "Unstage"]);
    expect(driver.disks.mostHosts).toBe(1);
  });

  test("stays with a dead agent whose pod is deleted by force, until that is back and has cleaned up", async () => {
    await pods.start("stranded", using("moving", b));
    await agent.stop("SIGKILL");
    await pods.read("pods/stranded?gracePeriodSeconds=0", "DELETE");
    await pods.create("heir", using("moving", a));
    await pods.run("bystander", { containers: [container("main", "sleep 2")] });
    expect((await driver.client.list(VOLUME_ATTACHMENTS)).items).toMatchObject([{ spec: { nodeName: "b" } }]);
    await startB();
    await pods.until("heir", { Ready: "True" });
    expect(await pods.exec("heir", "cat /moving/file")).toBe("kept\n");
    await pods.remove("heir");
    await driver.untilAllReleased();
    expect(driver.disks.mostHosts).toBe(1);
  });

  test("is left alone by a restart, and is mounted again after a power cut", async () => {
    await pods.start("lasting", using("moving", b));
    await pods.exec("lasting", "echo more >>/moving/file; chmod 600 /moving/file; sync");
    const { volumesInUse } = (await driver.client.get(NODES, b)).status;
    const id = volumesInUse[0].split("^")[1];
    const before = await methodsOn(b, id);
    await agent.stop("SIGKILL");
    await startB();
    await eventually(async () => expect(await methodsOn(b, id)).toEqual([...before, "Stage", "Publish"]));
    await pods.run("later", { nodeName: "b", containers: [container("main", "true")] });
    await eventually(async () => expect(await pods.exec("lasting", "stat -c %a /moving/file")).toBe("600\n"));
    await pods.until("lasting", { containerStatuses: [{ restartCount: 0 }] });

    await b.cut();
    await b.boot();
    await startB();
    await pods.until("lasting", { Ready: "True", containerStatuses: [{ restartCount: 1 }] });
    expect(await pods.exec("lasting", "cat /moving/file")).toBe("kept\nmore\n");
    expect((await driver.client.get(NODES, b)).status.volumesInUse).toEqual(volumesInUse);
    await pods.remove("lasting");
    await driver.untilAllReleased();
  });

  test.for([
    ["Filesystem", "delete"],
    ["Block", "retain"],
  ])("loses and leaks nothing when proa is killed at each step (%s, %s)", async ([volumeMode, storageClassName]) => {
    const name = storageClassName;
    const killedAt = [];
    const restart = async (step, meanwhile = async () => {}) => {
      await pods.cluster.kill();
      await meanwhile();
      await pods.cluster.start();
      killedAt.push(step);
    };
    driver.sidecars.afterStep = async (step) => killedAt.includes(step) || (await restart(step));
    const untilKilledAt = (step) => eventually(() => expect(killedAt).toContain(step));
    // The driver has done the work, and proa dies before it hears so.
    const killDuring = async (method, next = undefined) => {
      await driver.untilCalled(a, id, method);
      await restart(method, () => driver.steer(a, "hold", next));
    };
    const isBlock = volumeMode === "Block";
    const file = isBlock ? `/dev/${name}` : `/${name}/file`;
    const spec = (script) => ({
      ...using(name, a),
      containers: [container("main", script, isBlock ? asDevice(name) : mounted(name))],
    });

    await driver.steer(a, "hold", "nodeStageVolume");
    const id = await newVolume(name, { volumeMode, storageClassName });
    await untilKilledAt("provision");
    await pods.create(name, spec(""));
    await killDuring("nodeStageVolume", "nodePublishVolume");
    await killDuring("nodePublishVolume", "nodeUnpublishVolume");
    await pods.until(name, { Ready: "True" });
    await pods.exec(name, `echo kept | dd of=${file} conv=fsync`);
    await pods.read(`pods/${name}`, "DELETE");
    await killDuring("nodeUnpublishVolume", "nodeUnstageVolume");
    await killDuring("nodeUnstageVolume");
    await untilKilledAt("detach");
    await pods.untilGone(name);
    await driver.untilAllReleased();

    expect(await pods.run(`after-${name}`, spec(`head -n1 ${file}`))).toEqual({ main: "kept\n" });
    await pods.remove(`after-${name}`);
    await driver.untilAllReleased();
    await pods.read(`persistentvolumeclaims/${name}`, "DELETE");
    await (isBlock ? restart("delete") : untilKilledAt("delete"));
    await eventually(async () => {
      const left = (await driver.client.list(PERSISTENT_VOLUMES)).items.filter(({ metadata }) => metadata.name === id);
      expect(left.map(({ status }) => status.phase)).toEqual(isBlock ? ["Released"] : []);
    });
    expect(driver.disks.ids.includes(id)).toBe(isBlock);
    expect(killedAt.join(" ").replaceAll(/node|Volume/g, "")).toBe(
      "provision attach Stage Publish Unpublish Unstage detach delete",
    );
  });
});
