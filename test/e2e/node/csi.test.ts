import { hash } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { NODES, PERSISTENT_VOLUME_CLAIMS } from "../../../internal/api/generated/core-v1.ts";
import { CSI_DRIVERS, CSI_NODES } from "../../../internal/api/generated/storage-v1.ts";
import { LoopDriver } from "../../support/csi/loop-driver.ts";
import { DRIVER, FOLDER, ZONE_KEY } from "../../support/csi/names.ts";
import { fullRun } from "../../support/full-run.ts";
import { describeNodeSetups, SETUPS } from "../../support/node-setups.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { asDevice, bindClaim, claimed, send } from "./claims.ts";
import { lines, mounted } from "./parts.ts";

const PLUGIN = "/var/lib/kubelet/plugins/kubernetes.io/csi";
const secrets = { key: "sésame" };
const setups = SETUPS.filter(
  ({ isVirtual, hasOtherContainerd, isJoined }) => !isVirtual && !hasOtherContainerd && !isJoined,
);

const podInfo = ({ metadata }, isInline = false) => ({
  "csi.storage.k8s.io/pod.name": metadata.name,
  "csi.storage.k8s.io/pod.namespace": "default",
  "csi.storage.k8s.io/pod.uid": metadata.uid,
  "csi.storage.k8s.io/serviceAccount.name": "default",
  "csi.storage.k8s.io/ephemeral": String(isInline),
});

// Each kubelet must make the very calls that these expect, in that order.
describeNodeSetups((setup) => {
  const stack = new AsyncDisposableStack();
  const pods = new Pods();
  let driver;
  let host;

  beforeAll(async () => {
    driver = new LoopDriver(stack);
    host = await setup.openHost(stack);
    Object.assign(pods, await Pods.open(await setup.start(host)));
    await driver.install(pods.api, [host]);
  });
  afterAll(() => stack.disposeAsync());

  const newVolume = async (name, spec = {}) => `pvc-${(await driver.claim(name, spec)).metadata.uid}`;
  const nudge = (name) => pods.cluster.kubectl(["annotate", "--overwrite", "pod", name, `nudged=${Date.now()}`]);

  async function grow(claim, pod) {
    const key = { namespace: "default", name: claim };
    const body = { spec: { resources: { requests: { storage: "32Mi" } } } };
    await driver.client.patch(PERSISTENT_VOLUME_CLAIMS, key, { type: "merge", body });
    await eventually(async () => {
      await nudge(pod);
      const {
        capacity,
        conditions = [],
        allocatedResourceStatuses = {},
      } = (await driver.client.get(PERSISTENT_VOLUME_CLAIMS, key)).status;
      expect([capacity, conditions, allocatedResourceStatuses]).toEqual([{ storage: "32Mi" }, [], {}]);
    });
    await pods.untilEvent(pod, /FileSystemResizeSuccessful/);
  }

  test("a driver that registers shows on its Node and in its CSINode", async () => {
    const { metadata } = await driver.client.get(NODES, host);
    expect(metadata.labels[ZONE_KEY]).toBe("one");
    expect(JSON.parse(metadata.annotations["csi.volume.kubernetes.io/nodeid"])).toEqual({
      [DRIVER]: `id-of-${host.name}`,
    });
    expect(await driver.client.get(CSI_NODES, host)).toMatchObject({
      metadata: { ownerReferences: [{ kind: "Node", uid: metadata.uid }] },
      spec: {
        drivers: [{ name: DRIVER, nodeID: `id-of-${host.name}`, topologyKeys: [ZONE_KEY], allocatable: { count: 7 } }],
      },
    });
  });

  test.concurrent("a volume is staged once for two pods, published for each, and measured", async () => {
    const volumeId = await newVolume("data");
    const spec = (use, readOnly = false) => ({
      securityContext: { runAsUser: 1000, fsGroup: 2000 },
      volumes: [claimed("data", { readOnly })],
      containers: [container("main", "", { volumeMounts: [{ name: "data", mountPath: "/data", ...use }] })],
    });
    const writer = await pods.start("writer", spec({}));
    await pods.exec("writer", "mkdir /data/part; echo kept >/data/part/file");
    const reader = await pods.start("reader", spec({ subPath: "part" }, true));
    expect(await pods.exec("reader", "cat /data/file; stat -c %g /data/file; touch /data/a 2>&1; true")).toBe(
      "kept\n2000\ntouch: /data/a: Read-only file system\n",
    );
    expect((await driver.client.get(NODES, host)).status.volumesInUse).toContain(
      `kubernetes.io/csi/${DRIVER}^${volumeId}`,
    );
    await eventually(async () => {
      const summary = await send(pods, "GET", `/api/v1/nodes/${host.name}/proxy/stats/summary`);
      const usage = summary.pods.find(({ podRef }) => podRef.name === "writer").volume.find((it) => it.pvcRef);
      const [size, blocks, inodes] = (await pods.exec("writer", "stat -f -c '%S %b %c' /data")).split(" ").map(Number);
      expect(usage).toMatchObject({ name: "data", pvcRef: { name: "data" }, capacityBytes: size * blocks, inodes });
    });
    await pods.remove("writer");
    await driver.untilCalled(host, volumeId, "nodeUnpublishVolume");
    await pods.remove("reader");
    await driver.untilCalled(host, volumeId, "nodeUnstageVolume");

    const stagingTargetPath = `${PLUGIN}/${DRIVER}/${hash("sha256", volumeId)}/globalmount`;
    const target = ({ metadata }) =>
      `/var/lib/kubelet/pods/${metadata.uid}/volumes/kubernetes.io~csi/${volumeId}/mount`;
    const mount = { fsType: "ext4", mountFlags: ["noatime"], volumeMountGroup: "" };
    const common = {
      ...{ volumeId, stagingTargetPath, secrets },
      publishContext: { device: `${FOLDER}/dev/${volumeId}` },
      volumeCapability: { mount, accessMode: { mode: "SINGLE_NODE_MULTI_WRITER" } },
    };
    expect(await driver.calls(host, volumeId)).toEqual([
      { method: "nodeStageVolume", ...common, volumeContext: { speed: "slow" } },
      ...[writer, reader].map((pod) => ({
        method: "nodePublishVolume",
        ...common,
        targetPath: target(pod),
        readonly: pod === reader,
        volumeContext: { speed: "slow", ...podInfo(pod) },
      })),
      ...[writer, reader].map((pod) => ({ method: "nodeUnpublishVolume", volumeId, targetPath: target(pod) })),
      { method: "nodeUnstageVolume", volumeId, stagingTargetPath },
    ]);
  });

  // For a block volume, upstream's kubelet sets up a loop device of its own, which a test host does not allow.
  test
    .runIf(setup.hasProaKubelet)
    .concurrent("a block volume is a device in the container, and grows while it is in use", async () => {
      const volumeId = await newVolume("raw", { volumeMode: "Block", accessModes: ["ReadWriteOncePod"] });
      const pod = await pods.start("raw", {
        volumes: [claimed("raw")],
        containers: [container("main", "", asDevice("raw"))],
      });
      expect(await pods.exec("raw", "echo kept | dd of=/dev/raw conv=fsync 2>/dev/null; head -n1 /dev/raw")).toBe(
        "kept\n",
      );
      await grow("raw", "raw");
      expect(await pods.exec("raw", "blockdev --getsize64 /dev/raw")).toBe(`${32 * 2 ** 20}\n`);
      await pods.remove("raw");
      await driver.untilCalled(host, volumeId, "nodeUnstageVolume");

      const stagingTargetPath = `${PLUGIN}/volumeDevices/staging/${volumeId}`;
      const targetPath = `${PLUGIN}/volumeDevices/publish/${volumeId}/${pod.metadata.uid}`;
      const volumeCapability = { block: {}, accessMode: { mode: "SINGLE_NODE_SINGLE_WRITER" } };
      const common = { volumeId, stagingTargetPath, secrets, volumeCapability };
      const publishContext = { device: `${FOLDER}/dev/${volumeId}` };
      const volumeContext = { speed: "slow", ...podInfo(pod) };
      expect(await driver.calls(host, volumeId)).toEqual([
        { method: "nodeStageVolume", ...common, publishContext, volumeContext: { speed: "slow" } },
        { method: "nodePublishVolume", ...common, publishContext, volumeContext, targetPath, readonly: false },
        {
          method: "nodeExpandVolume",
          ...common,
          volumePath: targetPath,
          capacityRange: { requiredBytes: 2 ** 25, limitBytes: 0 },
        },
        { method: "nodeUnpublishVolume", volumeId, targetPath },
        { method: "nodeUnstageVolume", volumeId, stagingTargetPath },
      ]);
    });

  test.runIf(fullRun)("a file system is expanded where it is published", async () => {
    const volumeId = await newVolume("small");
    await pods.start("small", { volumes: [claimed("small")], containers: [container("main", "", mounted("small"))] });
    await grow("small", "small");
    await pods.remove("small");
    await driver.untilCalled(host, volumeId, "nodeUnstageVolume");
    const [stage, publish, expand, ...rest] = await driver.calls(host, volumeId);
    const { stagingTargetPath, volumeCapability } = stage;
    expect(expand).toEqual({
      ...{ method: "nodeExpandVolume", volumeId, stagingTargetPath, volumeCapability, secrets },
      volumePath: publish.targetPath,
      capacityRange: { requiredBytes: 2 ** 25, limitBytes: 0 },
    });
    expect(rest.map(({ method }) => method)).toEqual(["nodeUnpublishVolume", "nodeUnstageVolume"]);
  });

  test("an inline volume is only published, with tokens, and again where its driver wants that", async () => {
    const configure = (spec) => driver.client.patch(CSI_DRIVERS, { name: DRIVER }, { type: "merge", body: { spec } });
    await configure({ requiresRepublish: true, tokenRequests: [{ audience: "vault" }] });
    const csi = { driver: DRIVER, volumeAttributes: { greeting: "hello" }, nodePublishSecretRef: { name: "loop" } };
    const pod = await pods.start("inline", {
      volumes: [{ name: "own", csi }],
      containers: [container("main", "", mounted("own"))],
    });
    expect(await pods.exec("inline", "cat /own/greeting")).toBe("hello");
    const volumeId = `csi-${hash("sha256", `${pod.metadata.uid}own`)}`;
    await nudge("inline");
    await eventually(async () => expect((await driver.calls(host, volumeId)).length).toBeGreaterThan(1));
    await pods.remove("inline");
    await driver.untilCalled(host, volumeId, "nodeUnpublishVolume");
    await configure({ requiresRepublish: false, tokenRequests: null });

    const calls = await driver.calls(host, volumeId);
    const targetPath = `/var/lib/kubelet/pods/${pod.metadata.uid}/volumes/kubernetes.io~csi/own/mount`;
    const tokens = calls[0].volumeContext["csi.storage.k8s.io/serviceAccount.tokens"];
    const publish = {
      method: "nodePublishVolume",
      ...{ volumeId, targetPath, secrets, stagingTargetPath: "", publishContext: {}, readonly: false },
      volumeCapability: {
        mount: { fsType: "", mountFlags: [], volumeMountGroup: "" },
        accessMode: { mode: "SINGLE_NODE_MULTI_WRITER" },
      },
      volumeContext: { greeting: "hello", ...podInfo(pod, true), "csi.storage.k8s.io/serviceAccount.tokens": tokens },
    };
    expect(calls).toEqual([
      ...calls.slice(1).map(() => publish),
      { method: "nodeUnpublishVolume", volumeId, targetPath },
    ]);
    const { token, expirationTimestamp } = JSON.parse(tokens).vault;
    const { aud, exp } = JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
    expect([aud, exp * 1000]).toEqual([["vault"], Date.parse(expirationTimestamp)]);
    await driver.untilAllReleased();
  });

  test.runIf(setup.hasProaKubelet)(
    "a pod is told of a driver's refusal, and stays until its volume is unpublished",
    async () => {
      const csi = { driver: DRIVER, volumeAttributes: { greeting: "hello" } };
      await driver.steer(host, "refuse", "nodePublishVolume");
      await pods.create("refused", {
        volumes: [{ name: "own", csi }],
        containers: [container("main", "", mounted("own"))],
      });
      await pods.untilEvent("refused", /FailedMount: MountVolume.SetUp failed for volume "own" : .*told to refuse/);
      await driver.steer(host, "refuse", "nodeUnpublishVolume");
      const { metadata } = await pods.until("refused", { Ready: "True" });
      await pods.read("pods/refused", "DELETE");
      await pods.untilEvent(
        "refused",
        /FailedCleanUp: UnmountVolume.TearDown failed for volume "own" : .*told to refuse/,
      );
      expect(await pods.onHost('cat /var/lib/kubelet/pods/"$1"/volumes/*csi/own/mount/greeting', metadata.uid)).toBe(
        "hello",
      );
      await driver.steer(host, "refuse");
      await pods.untilGone("refused");
      expect(await pods.tracesOf(metadata.uid)).toBe("");
    },
  );

  test.runIf(fullRun && setup.hasProaKubelet)(
    "a local volume on a disk is a device, or is formatted if it is blank",
    async () => {
      for (const [name, volumeMode] of [
        ["bare", "Block"],
        ["blank", "Filesystem"],
      ]) {
        await driver.disks.create(name, 2 ** 24);
        await bindClaim(pods, name, { local: { path: await driver.disks.plug(name, host) }, volumeMode });
      }
      const script =
        "echo run >>/blank/runs; cat /blank/runs; head -c4 /dev/bare | tr -d '\\0'; printf kept | dd of=/dev/bare conv=fsync 2>/dev/null";
      const containers = [container("main", script, { ...mounted("blank"), ...asDevice("bare") })];
      const spec = { volumes: [claimed("bare"), claimed("blank")], containers };
      expect(lines((await pods.run("first", spec)).main)).toEqual(["run"]);
      await pods.remove("first");
      expect(lines((await pods.run("second", spec)).main)).toEqual(["run", "run", "kept"]);
      await pods.remove("second");
    },
  );

  test("a driver that leaves is taken off the CSINode", async () => {
    await pods.cluster.kubectl(["delete", "--namespace=kube-system", "daemonset/loop"]);
    await eventually(async () => {
      expect((await driver.client.get(CSI_NODES, host)).spec.drivers ?? []).toEqual([]);
      expect(
        (await driver.client.get(NODES, host)).metadata.annotations["csi.volume.kubernetes.io/nodeid"],
      ).toBeUndefined();
    });
  });
}, setups);
