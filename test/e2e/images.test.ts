import { afterAll, beforeAll, expect, test } from "vitest";
import { renderImageArchive } from "../../images/archive.ts";
import { CONTAINERD_SOCKET, CONTAINERD_STATE } from "../../internal/agent/runtime/paths.ts";
import { describeNodeSetups } from "../support/node-setups.ts";
import { container, eventually, Pods } from "../support/pods.ts";
import { REGISTRY_LOGIN, Registry } from "../support/registry.ts";

const IMPORTED = "proa.test/unused:1";
const ALWAYS_FULL = { "image-gc-high-threshold": 0, "image-gc-low-threshold": 0, "minimum-image-ttl-duration": "0s" };
const SMALL_LOGS = { "container-log-max-size": "100Ki", "container-log-max-files": 3 };
const printName = (image, rest = {}) => container("main", "cat /name", { image, ...rest });
const waiting = (reason) => ({ containerStatuses: [{ state: { waiting: { reason } } }] });

describeNodeSetups((setup) => {
  const stack = new AsyncDisposableStack();
  let pods: Pods;
  let open: Registry;
  let closed: Registry;

  beforeAll(async () => {
    const host = await setup.openHost(stack);
    open = await Registry.start(host, 5000);
    closed = await Registry.start(host, 5001, { needsLogin: true });
    const auths = { "localhost:5001/node": REGISTRY_LOGIN };
    await host.writeFile("/var/lib/kubelet/config.json", JSON.stringify({ auths }));
    const files = [{ kind: "file", path: "name", mode: 0o644, content: Buffer.from(IMPORTED) }];
    await host.writeFile(
      "/var/lib/proa/agent/images/unused.tar",
      renderImageArchive({ names: [IMPORTED], files, config: {} }),
    );
    const kubelet = { ...SMALL_LOGS, ...(setup.hasProaKubelet && ALWAYS_FULL) };
    pods = await Pods.open(await setup.start(host, { kubelet }));
  });
  afterAll(() => stack.disposeAsync());

  test.concurrent("a tag that has moved is pulled again only by the policy Always", async () => {
    const image = "localhost:5000/moving:1";
    const run = async (name, imagePullPolicy) =>
      (await pods.run(name, { containers: [printName(image, { imagePullPolicy })] })).main;
    await pods.create("never", {
      restartPolicy: "Never",
      containers: [printName(image, { imagePullPolicy: "Never" })],
    });
    await pods.until("never", waiting("ErrImageNeverPull"));
    const digest = await open.publish("moving:1", "old");
    expect(await run("first", "IfNotPresent")).toBe("old");
    await pods.until("first", { containerStatuses: [{ image, imageID: `localhost:5000/moving@${digest}` }] });
    await pods.untilEvent(
      "first",
      /Pulled: Successfully pulled image ".*" in \S+s \(\S+s including waiting\)\. Image size/,
    );
    await open.publish("moving:1", "new");
    expect(await run("second", "IfNotPresent")).toBe("old");
    expect(await run("always", "Always")).toBe("new");
  });

  test.concurrent("a failed pull backs off, and is tried again", async () => {
    await pods.create("late", { restartPolicy: "Never", containers: [printName("localhost:5000/late:1")] });
    await pods.untilEvent("late", /Failed: Failed to pull image "localhost:5000\/late:1": .*not found/);
    await pods.untilEvent("late", /BackOff: Back-off pulling image "localhost:5000\/late:1"/);
    await open.publish("late:1");
    await pods.until("late", { phase: "Succeeded" });
  });

  test.concurrent("each pull secret is tried, and a pull waits for the right one", async () => {
    await closed.publish("private:1");
    const addSecret = (name, password) => {
      const login = ["--docker-server=localhost:5001", "--docker-username=me", `--docker-password=${password}`];
      return pods.cluster.kubectl(["create", "secret", "docker-registry", name, ...login]);
    };
    await addSecret("wrong", "wrong");
    const imagePullSecrets = [{ name: "wrong" }, { name: "right" }];
    const containers = [printName("localhost:5001/private:1")];
    await pods.create("private", { restartPolicy: "Never", imagePullSecrets, containers });
    await pods.untilEvent("private", /Failed to pull image .*(401|authoriz)/);
    await pods.untilEvent("private", /FailedToRetrieveImagePullSecret: .*right/);
    await addSecret("right", REGISTRY_LOGIN.password);
    await pods.until("private", { phase: "Succeeded" });
  });

  test.concurrent("the node's own login serves a pod that has none", async () => {
    await closed.publish("node/own:1");
    expect(await pods.run("own", { containers: [printName("localhost:5001/node/own:1")] })).toEqual({
      main: "node/own:1",
    });
  });

  test.concurrent("a full log is rotated, and no line is lost", async () => {
    const script = "seq 2700; until [ -e /go ]; do sleep 0.1; done; seq 2701 5400; sleep 3600";
    const { metadata } = await pods.create("chatty", { containers: [container("main", script)] });
    const inLogs = (command) => pods.onHost(`cd /var/log/pods/*_"$1"/main && ${command}`, metadata.uid);
    await eventually(async () => expect(await inLogs("ls")).toMatch(/^0\.log\n0\.log\.\d{8}-\d{6}\n$/));
    await pods.exec("chatty", "touch /go");
    await eventually(async () => expect(await inLogs("ls")).toMatch(/^0\.log\n0\.log\.\S+\.gz\n0\.log\.[\d-]+\n$/));
    const all = Array.from({ length: 5400 }, (_, index) => `${index + 1}\n`).join("");
    await eventually(async () => expect(await inLogs("zcat -f 0.log.* 0.log | cut -d' ' -f4")).toBe(all));
  });

  test.concurrent.runIf(setup.hasProaKubelet)("a full disk takes the unused images, but no imported one", async () => {
    for (const name of ["kept", "spare"]) {
      await open.publish(`${name}:1`);
      await pods.run(name, { containers: [printName(`localhost:5000/${name}:1`)] });
    }
    await pods.read("pods/spare", "DELETE");
    const list = () => pods.onHost(`ctr --address ${CONTAINERD_SOCKET} --namespace k8s.io images list --quiet`);
    await eventually(async () => expect(await list()).not.toContain("spare"));
    expect((await list()).split("\n")).toEqual(expect.arrayContaining([IMPORTED, "localhost:5000/kept:1"]));
    expect(await pods.onHost("cat /var/log/proa*.log")).not.toContain(`unused image image=${IMPORTED}`);
  });

  // Debian 12's crun cannot read what a later containerd writes.
  test.concurrent.runIf(setup.hasProaKubelet && setup.hasProaServer && !setup.hasOtherContainerd)(
    "crun is found, and gets a RuntimeClass",
    async () => {
      await eventually(async () =>
        expect(await pods.cluster.kubectl(["get", "runtimeclasses"])).toMatch(/^crun +crun/m),
      );
      await pods.create("crun", { runtimeClassName: "crun", containers: [container("main")] });
      const { status } = await pods.until("crun", { Ready: "True" });
      const id = status.containerStatuses[0].containerID.replace("containerd://", "");
      expect(await pods.onHost(`cat ${CONTAINERD_STATE}/*.task/k8s.io/"$1"/runtime`, id)).toMatch(/\/crun$/);
    },
  );
});
