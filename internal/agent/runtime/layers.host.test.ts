import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BUSYBOX_IMAGE, fullRun, openNetwork } from "../../../test/support/index.ts";
import { Registry } from "../../../test/support/registry.ts";
import { CONTAINERD_RELEASES, NODE_DATA, RuntimeNode } from "../../../test/support/runtime-node.ts";
import { findProgram } from "../../process/run.ts";

const ROOT = `${NODE_DATA}/agent/containerd`;
const PULLED = "localhost:5000/pulled:1";
const HOLLOW_LAYERS = 'find "$1"/*.overlayfs/snapshots -type f -exec truncate -s0 {} +';
const HELD_SYNC = `#!/bin/sh\nwhile [ -e /run/hold ]; do touch /run/held; sleep 0.1; done; exec ${findProgram("sync")} "$@"\n`;

// A test host keeps its page cache through a cut, so the files are emptied by hand, as a real cut leaves them.
describe.each(CONTAINERD_RELEASES)("images' files on $name", ({ path }) => {
  const stack = new AsyncDisposableStack();
  let node: RuntimeNode;
  let registry: Registry;
  let podCount = 0;
  const shell = async (script) => (await node.host.run("sh", ["-ec", script, "sh", ROOT])).stdout;

  async function outputIn(image, ...cmd) {
    const { containerId } = await node.runPod(`pod-${podCount++}`, "sleep 600", { image: { image } });
    return Buffer.from((await node.call("execSync", { containerId, cmd })).stdout).toString();
  }

  async function untilLabelled() {
    const unlabelled = async () => {
      const names = (await node.ctr("snapshots", "list")).match(/^sha256:\w+/gm);
      const infos = await Promise.all(names.map((name) => node.ctr("snapshots", "info", name)));
      return infos.filter((info) => !info.includes("proa.io/layer"));
    };
    await expect.poll(unlabelled).toEqual([]);
  }

  /** Returns what the runtime has logged since the boot. */
  async function cut(damage) {
    const { length } = node.program.log();
    await node.host.cut();
    await node.host.boot();
    await shell(damage);
    await node.start();
    await node.call("configurePodNetwork", ["10.42.7.0/24"]);
    await node.imageOf(BUSYBOX_IMAGE);
    return node.program.log().slice(length);
  }

  beforeAll(async () => {
    const host = await stack.use(await openNetwork()).addHost({ path: ["/opt/held", ...path] });
    await host.writeFile("/opt/held/sync", HELD_SYNC, 0o755);
    registry = await Registry.start(host, 5000);
    node = await RuntimeNode.open(host);
  });
  afterAll(() => stack.disposeAsync());

  test("layers that a disk has lost are unpacked again, imported or pulled, under old containers and with no registry", async () => {
    await registry.publish("pulled:1");
    await node.call("pullImage", { image: { image: PULLED } });
    await outputIn(PULLED, "true");
    await untilLabelled();
    // containerd will not remove a layer once it has collected a child of it.
    await node.ctr("leases", "create", "--id", "collect");
    for (const name of (await node.ctr("snapshots", "list")).match(/^sha256:\w+/gm)) {
      await node.ctr("snapshots", "view", `on-${name}`, name);
    }
    await node.ctr("leases", "delete", "--sync", "collect");
    expect(await node.ctr("snapshots", "list")).not.toContain("on-sha256");
    expect(await cut(HOLLOW_LAYERS)).toContain("its files are damaged");
    expect((await node.call("listContainers")).containers).toMatchObject([{ state: "CONTAINER_EXITED" }]);
    expect(await outputIn(BUSYBOX_IMAGE, "ip", "address")).toContain("10.42.7.2/24");
    expect(await outputIn(PULLED, "cat", "/name")).toBe("pulled:1");
  });

  test.runIf(fullRun)("sound layers are kept, and not imported again", async () => {
    await untilLabelled();
    expect(await cut("true")).not.toMatch(/again|imported images/);
  });

  test.runIf(fullRun)("a pull ends only with its sync, and a cut before that does no harm", async () => {
    registry = await Registry.start(node.host, 5001);
    await registry.publish("late:1");
    await shell("touch /run/hold");
    let hasEnded = false;
    const end = () => (hasEnded = true);
    node.call("pullImage", { image: { image: "localhost:5001/late:1" } }).then(end, end);
    await expect.poll(() => shell("ls /run")).toContain("held");
    expect(hasEnded).toBe(false);
    const log = await cut('grep -rlx late:1 "$1"/*.overlayfs/snapshots | while read -r file; do : >"$file"; done');
    expect(log).toContain("before it was synced");
    expect(await outputIn("localhost:5001/late:1", "cat", "/name")).toBe("late:1");
  });

  test.runIf(fullRun)("an image whose packed form is gone too is removed, to be pulled again", async () => {
    const image = "localhost:5002/discarded:1";
    await (await Registry.start(node.host, 5002)).publish("discarded:1");
    const blobs = async () => (await node.ctr("content", "list", "--quiet")).trim().split("\n");
    const before = await blobs();
    await node.call("pullImage", { image: { image } });
    for (const digest of (await blobs()).filter((it) => !before.includes(it))) {
      if (!(await node.ctr("content", "get", digest)).startsWith("{")) await node.ctr("content", "remove", digest);
    }
    await cut('grep -rlxZ discarded:1 "$1"/*.overlayfs/snapshots | xargs -0 truncate -s0');
    await expect(outputIn(image, "true")).rejects.toThrow("not found");
    expect(await node.imageOf(image)).toBeUndefined();
  });

  test.runIf(fullRun).for([
    ["manifests", "-size -8"],
    ["packed layers", "-size +8"],
  ])("an image whose %s are torn is imported again", async ([, which]) => {
    expect(await cut(`find "$1"/*.content/blobs -type f ${which} -exec truncate -s9 {} +`)).toMatch(
      /damaged.*busybox:1.*imported images/s,
    );
    expect(await outputIn(BUSYBOX_IMAGE, "echo", "whole")).toBe("whole\n");
    expect(await node.imageOf(PULLED)).toBeUndefined();
  });

  test.runIf(fullRun)("layers from before there were labels are kept", async () => {
    await untilLabelled();
    for (const name of (await node.ctr("snapshots", "list")).match(/^sha256:\w+/gm))
      await node.ctr("snapshots", "label", name, "proa.io/layer=");
    expect(await cut('rm "$1"/layers-labelled')).not.toMatch(/again|imported images/);
    await untilLabelled();
  });
});
