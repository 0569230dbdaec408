import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { renderImageArchive } from "../../../images/archive.ts";
import { BUSYBOX_IMAGE, openNetwork } from "../../../test/support/index.ts";
import { CONTAINERD_RELEASES, NODE_IMAGES, RuntimeNode } from "../../../test/support/runtime-node.ts";
import { PAUSE_IMAGE_NAME } from "../../assets/pause-image-name.ts";
import { findProgram } from "../../process/run.ts";
import { CONTAINERD_SOCKET } from "./paths.ts";

const SHIM = "containerd-shim-runc-v2";

const statusOf = async (node, containerId) => (await node.call("containerStatus", { containerId })).status;
const importCount = (node) => node.program.log().match(/imported images/g).length;
const containerdPids = async (host) =>
  (await host.run("pgrep", ["-x", "containerd"], { allowFailure: true })).stdout.split("\n").filter(Boolean);
const archiveOf = (name) =>
  renderImageArchive({
    names: [name],
    files: [{ kind: "file", path: "name", mode: 0o644, content: Buffer.from(name) }],
    config: {},
  });

describe.each(CONTAINERD_RELEASES)("$name", ({ path }) => {
  test("a container outlives containerd, a kill of proa and a clean stop, and its exit is told", async () => {
    await using network = await openNetwork();
    const host = await network.addHost({ path });
    const node = await RuntimeNode.open(host);
    const { podSandboxId, containerId } = await node.runPod("web", "until [ -e /end ]; do sleep 0.1; done; exit 7");
    const { startedAt } = await statusOf(node, containerId);
    expect((await node.call("podSandboxStatus", { podSandboxId })).status.network.ip).toBe("10.42.0.2");

    const [first] = await containerdPids(host);
    await host.run("kill", ["-KILL", first]);
    await expect.poll(() => node.call("notices")).toEqual([{ kind: "resync" }, { kind: "resync" }]);

    await node.program.stop("SIGKILL");
    await node.start();
    expect(await containerdPids(host)).toHaveLength(1);

    expect(await node.program.stop("SIGTERM")).toMatchObject({ exitCode: 0 });
    expect(await containerdPids(host)).toEqual([]);
    await node.start();
    expect(await statusOf(node, containerId)).toMatchObject({ state: "CONTAINER_RUNNING", startedAt });
    expect(await node.imageOf(BUSYBOX_IMAGE)).toBeDefined();
    expect((await node.call("listImages")).images).toMatchObject([{ pinned: true }, { pinned: true }]);
    expect(importCount(node)).toBe(2);

    await node.call("execSync", { containerId, cmd: ["true"] });
    await node.call("execSync", { containerId, cmd: ["touch", "/end"] }).catch(() => {});
    const notices = [{ kind: "resync" }, { kind: "changed", id: containerId, podUid: "uid-web" }];
    await expect.poll(() => node.call("notices")).toEqual(notices);
    expect(await statusOf(node, containerId)).toMatchObject({ state: "CONTAINER_EXITED", exitCode: 7 });

    await node.call("removeContainer", { containerId });
    await expect.poll(() => node.call("notices")).toContainEqual({ kind: "changed", id: containerId });
  });

  test("no shim is left when proa or containerd is killed during the making of a sandbox", async () => {
    await using network = await openNetwork();
    const host = await network.addHost({ path: ["/opt/held", ...path] });
    // These can stop a sandbox just after its shim has started, and just after runc has made its process.
    const [folder = dirname(findProgram("containerd"))] = path;
    const hold = (program, word) =>
      `#!/bin/sh\n${program} "$@" || exit\ncase " $* " in *" ${word} "*) rm /run/hold-${word} 2>&- && exec sleep 600;; esac; true\n`;
    await host.writeFile(`/opt/held/${SHIM}`, hold(`${folder}/${SHIM}`, "start"), 0o755);
    await host.writeFile("/opt/held/runc", hold(findProgram("runc"), "create"), 0o755);
    await host.run("ln", ["-s", `${folder}/containerd`, "/opt/held"]);
    const node = await RuntimeNode.open(host);
    const { podSandboxId, containerId } = await node.runPod("kept", "sleep 600");
    await node.ctr("run", "--detach", "--null-io", BUSYBOX_IMAGE, "by-hand", "sleep", "600");
    const shimIds = async () => (await host.run("ps", ["-eww", "-o", "args"])).stdout.match(/(?<=-id )\S+/g).sort();
    const untilHeld = async (name, word) => {
      await host.writeFile(`/run/hold-${word}`, "");
      node.runPod(name, "true").catch(() => {});
      await expect.poll(async () => (await host.run("ls", ["/run"])).stdout).not.toContain("hold-");
    };

    await untilHeld("a", "start");
    await node.program.stop("SIGKILL");
    await node.start();
    await untilHeld("b", "start");
    await untilHeld("c", "create");
    await host.run("kill", ["-KILL", ...(await containerdPids(host))]);

    await expect.poll(shimIds).toEqual([podSandboxId, "by-hand"].sort());
    await expect.poll(async () => (await host.run("ps", ["-eww", "-o", "args"])).stdout).not.toContain("runc init");
    await expect.poll(async () => (await host.run("ls", ["/run/containerd/s"])).stdout.match(/\w+/g)).toHaveLength(2);
    expect(node.program.log()).toContain("ending a shim that serves no pod");
    const removeOthers = async () => {
      const others = (await node.call("listPodSandbox")).items.filter(({ id }) => id !== podSandboxId);
      for (const { id } of others) await node.call("removePodSandbox", { podSandboxId: id });
      return others;
    };
    await expect.poll(removeOthers).toEqual([]);
    expect(await statusOf(node, containerId)).toMatchObject({ state: "CONTAINER_RUNNING" });
  });

  test("archives are pinned, found late, and imported again when their images are removed", async () => {
    await using network = await openNetwork();
    const host = await network.addHost({ path });
    await host.writeFile(`${NODE_IMAGES}/a-cut.tar`, archiveOf("proa.test/cut:1").subarray(0, 700));
    await host.writeFile(`${NODE_IMAGES}/b-notes.md`, "notes");
    const node = await RuntimeNode.open(host);
    expect(await node.imageOf(BUSYBOX_IMAGE)).toBeDefined();
    expect(node.program.log()).toMatch(/cannot import an image archive.*a-cut\.tar/);
    expect(node.program.log()).toMatch(/b-notes\.md.*does not end in \.tar/);
    const pinned = (await node.call("listImages")).images.filter((image) => image.pinned);
    expect(pinned.flatMap(({ repoTags }) => repoTags)).toEqual(
      expect.arrayContaining([PAUSE_IMAGE_NAME, BUSYBOX_IMAGE]),
    );

    await host.writeFile(`${NODE_IMAGES}/late.tgz`, gzipSync(archiveOf("late:1")));
    expect(await node.imageOf("late:1")).toMatchObject({ repoTags: ["docker.io/library/late:1"] });
    const { id } = await node.imageOf(BUSYBOX_IMAGE);
    await expect(node.call("removeImage", { image: { image: id } })).rejects.toThrow("pinned");
    await node.ctr("images", "remove", PAUSE_IMAGE_NAME, BUSYBOX_IMAGE);
    await expect
      .poll(() => node.imageOf(BUSYBOX_IMAGE).then(() => node.ctr("images", "list")))
      .toContain(BUSYBOX_IMAGE);
    await node.runPod("after", "true");
  });
});

test("a second proa leaves the first one's containerd alone, but may use it as an endpoint", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  const node = await RuntimeNode.open(host);
  const pids = await containerdPids(host);

  const rival = new RuntimeNode(host, { port: 9001, dataDirectory: "/var/lib/other" });
  await expect(rival.start()).rejects.toThrow("another proa is already running containers on this host");
  const guest = new RuntimeNode(host, { port: 9002, containerRuntimeEndpoint: `unix://${CONTAINERD_SOCKET}` });
  await guest.start();
  expect(guest.program.log()).toMatch(/not read with --container-runtime-endpoint.*agent\/images/);
  await guest.program.stop("SIGTERM");
  expect(await containerdPids(host)).toEqual(pids);
  expect(node.program.isRunning).toBe(true);
});

test("a containerd that cannot start is reported with its last words", async () => {
  await using network = await openNetwork();
  const host = await network.addHost({ path: ["/opt/broken"] });
  await host.writeFile("/opt/broken/containerd", "#!/bin/sh\necho no luck >&2\nexit 3\n", 0o755);
  await expect(new RuntimeNode(host).start()).rejects.toThrow(/containerd cannot start \(exit code 3\): no luck/);
});
