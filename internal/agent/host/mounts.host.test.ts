import { join } from "node:path";
import { expect, test } from "vitest";
import { openNetwork } from "../../sandbox/network.ts";

const REMOVE = `await (await import(${JSON.stringify(join(import.meta.dirname, "mounts.ts"))})).unmountAndRemove(process.argv[1])`;

test("removal never reaches through a mount or a link", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  const shell = async (script) => (await host.run("sh", ["-ec", script], { cwd: "/var/lib" })).stdout;
  const remove = (path) => host.run(process.execPath, ["--input-type=module", "--eval", REMOVE, path]);
  await shell(`
    mkdir -p data/disk "real/pod/é b" real/pod/busy; touch data/marker; ln -s real link; ln -s ../../data real/pod/out
    mount --bind data "real/pod/é b"
    mount -t tmpfs tmpfs data/disk; touch data/disk/marker
    mount -t tmpfs tmpfs real/pod/busy; touch real/pod/busy/marker`);
  const holder = await host.start("sleep", ["600"], { cwd: "/var/lib/real/pod/busy" });
  await expect.poll(() => shell("readlink /proc/[0-9]*/cwd || true")).toContain("busy");

  await expect(remove("/var/lib/link/pod")).rejects.toThrow("/var/lib/real/pod/busy is still mounted");
  expect(await shell("ls real/pod/busy")).toBe("marker\n");

  await holder.stop("SIGKILL");
  await remove("/var/lib/link/pod");
  // The disk was mounted after the bind mount, and so showed below both. It must stay at its own place.
  expect(await shell("ls real; find data -type f | sort")).toBe("data/disk/marker\ndata/marker\n");
});
