import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { renderImageArchive } from "../../images/archive.ts";
import { LoopDisks } from "../support/csi/loop-disks.ts";
import { checkout, fullRun, openNetwork, prepareProa, proaPath, toolsFolder } from "../support/index.ts";
import {
  DATA_CLAIM,
  fileTraces,
  journalPod,
  liveTraces,
  openBrokenInstaller,
  openInstaller,
  SHARED_DISK_CONFIG,
  writeNextRelease,
} from "../support/installer.ts";
import { container, eventually, Pods } from "../support/pods.ts";

const readme = await readFile(join(checkout, "README.md"), "utf8");
const running = new AsyncDisposableStack();
let installer;
let disks;
let network;
let host;
let proa;
let pods;

beforeAll(async () => {
  installer = running.use(await openInstaller());
  disks = running.use(new LoopDisks());
  network = running.use(await openNetwork());
  host = await addHost();
  proa = await prepareProa(host);
});
afterAll(() => running.disposeAsync());

const sh = async (script, on = host) => (await on.run("sh", ["-ec", script])).stdout;
const journal = () => sh("cat /var/lib/proa/storage/*/journal");

async function addHost() {
  const added = await network.addHost({ hide: ["node", "npm", "kubectl", "helm"] });
  await added.writeFile("/etc/proa/config.yaml", SHARED_DISK_CONFIG);
  // No registry is in reach, so busybox stands in for the README's image.
  const files = [
    { kind: "file", path: "busybox", mode: 0o755, content: await readFile("/bin/busybox") },
    { kind: "file", path: "index.html", mode: 0o644, content: Buffer.from("Welcome to nginx!\n") },
  ];
  const config = { Cmd: ["/busybox", "sh", "-c", "trap exit TERM; /busybox httpd -f & wait"] };
  const image = renderImageArchive({ names: ["docker.io/library/nginx:alpine"], files, config });
  await added.writeFile("/var/lib/proa/agent/images/nginx.tar", image);
  return added;
}

const blocks = [...readme.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);

/** Runs the README's block that has this text, as root. The suite must not start itself. */
async function runReadme(text, on = host, edit = (block) => block) {
  const script = `sudo() { [ "$1" = scripts/test.sh ] || env "$@"; }\n${edit(blocks.find((it) => it.includes(text)))}`;
  const env = { PROA_TEST_TOOLS: toolsFolder, USER: "root" };
  return (await on.run("bash", ["-ec", script], { cwd: installer.folder, env })).stdout;
}

test("the README links every page of the manual, and has no command that is not run here", async () => {
  for (const page of await readdir(join(checkout, "docs"))) expect(readme).toContain(`](docs/${page})`);
  const run = /scripts\/test\.sh|create deployment|PROA_URL|proa uninstall|proa sandbox run/;
  expect(blocks.filter((block) => !run.test(block))).toEqual([]);
});

test("the README's first commands serve a page on a host that is offline, and a second install changes nothing", async () => {
  expect(await runReadme("scripts/test.sh")).toContain("The cluster is ready.");
  expect(await runReadme("create deployment")).toContain("Welcome to nginx!");
  expect(await sh("helm version --short")).toMatch(/^v4/);

  const pid = await host.readFile("/run/proa-server.pid");
  expect(await sh("pgrep -x proa")).toBe(pid);
  expect(await installer.runOn(host)).not.toContain("==>");
  expect(await host.readFile("/run/proa-server.pid")).toBe(pid);

  pods = await Pods.open(proa);
  await pods.read("persistentvolumeclaims", "POST", DATA_CLAIM);
  await pods.start("app", journalPod({ ports: [{ containerPort: 81, hostPort: 8081 }] }));
});

test.runIf(fullRun)("the README's sandbox runs a command, beside the installed cluster", async () => {
  expect(await runReadme("proa sandbox run")).toMatch(/\n\S+ +Ready /);
});

describe("running it again", () => {
  const install = (release) => release.runOn(host, [], { PROA_DEBUG: "true" });

  test("rolls back a release that does not get ready, with the data that it has changed", async () => {
    await pods.read("secrets", "POST", { metadata: { name: "kept" }, stringData: { word: "safe" } });
    await using broken = await openBrokenInstaller("exit 1");
    await expect(install(broken)).rejects.toMatchObject({
      stderr: expect.stringMatching(
        /cannot go on\nWhat the new proa had written.*\nerror: the upgrade was rolled back/,
      ),
    });
    pods = await Pods.open(proa);
    expect((await pods.read("secrets/kept")).data).toEqual({ word: btoa("safe") });
    expect(await sh("cat /var/lib/proa/upgrade/failed/server/db/state.db")).toBe("newer format\n");
    expect(await host.readFile("/etc/proa/service.env")).not.toContain("PROA_DEBUG");
    expect(await journal()).toBe("start\n");
  });

  test.runIf(fullRun)("upgrades after a snapshot, and restarts no pod", async () => {
    await using next = await openInstaller();
    await writeNextRelease(join(next.folder, "dist/proa"));
    expect(await install(next)).toMatch(/Saving a snapshot.*The cluster is ready/s);
    expect(await sh("ls /var/lib/proa/server/db/snapshots; ls -A /usr/local/bin /var/lib/proa")).not.toMatch(
      /previous|^upgrade/m,
    );
    pods = await Pods.open(proa);
    expect(await eventually(() => pods.exec("app", "cat /data/journal"))).toBe("start\n");
    await pods.until("app", { Ready: "True", containerStatuses: [{ restartCount: 0 }] });
  });
});

test.runIf(fullRun)("the README's command adds a node, which a killed agent's uninstall leaves clean", async () => {
  const second = await addHost();
  await prepareProa(second);
  const token = (await host.readFile("/var/lib/proa/server/token")).trim();
  const fill = (block) => block.replace("SERVER", host.address).replace(/=TOKEN\b/, `=${token}`);
  expect(await runReadme("PROA_URL", second, fill)).toContain("This node has joined");
  await pods.start("far", {
    nodeName: second.name,
    containers: [container("main", "", { ports: [{ containerPort: 1, hostPort: 1 }] })],
  });
  expect(await installer.runOn(second)).not.toContain("==>");
  await expect(installer.runOn(second, ["server"])).rejects.toThrow("installed as a proa agent");

  await sh("kill -9 $(cat /run/proa-server.pid); proa uninstall --delete-volumes", second);
  expect([await liveTraces(second), await fileTraces(second)]).toEqual(["", []]);
});

test.runIf(fullRun)("proa stop ends pods in order, and they come back under another host name", async () => {
  await pods.start("job", { restartPolicy: "OnFailure", containers: [container("main")] });
  await sh("proa stop");
  expect(await journal()).toBe("start\nhook\nend\n");
  expect(await liveTraces(host)).toBe("");

  await sh("hostname renamed; ip route delete default");
  await installer.runOn(host);
  pods = await Pods.open(proa);
  await pods.until("app", { Ready: "True", containerStatuses: [{ restartCount: 1 }] });
  // It left with 0 when it was told to, which is not its work done.
  await pods.until("job", { phase: "Failed", reason: "Terminated", DisruptionTarget: "True" });
  expect(await proa.kubectl(["get", "nodes", "-o", "name"])).not.toContain("renamed");
  // With no default route, the host still reaches a cluster IP.
  expect(await eventually(() => sh("curl -ksS -m 5 https://10.43.0.1/readyz"))).toMatch(/^ok|Unauthorized/);
});

test("uninstalling, twice, leaves nothing but the volumes, what is mounted, and others' rules", async () => {
  await disks.create("own", 2 ** 24, { fsType: "ext4" });
  const disk = await disks.plug("own", host);
  await sh(`cd /var/lib; mkdir -p own/bound own/linked proa/server/bind "proa/agent/a disk"
    mount --bind own/bound proa/server/bind; mount ${disk} "proa/agent/a disk"; ln -s /var/lib/own/linked proa/agent/link
    touch own/bound/marker own/linked/marker "proa/agent/a disk/marker"; iptables -N DOCKER; iptables -A FORWARD -j DOCKER
    nft add table ip proa-sandbox`);
  const busy = await host.start("tail", ["-f", "marker"], { cwd: "/var/lib/proa/agent/a disk" });
  const printed = await runReadme("proa uninstall");
  expect(printed).toContain("Kept /var/lib/proa/agent/a disk, which is a mount point");
  expect(printed).toContain("Kept the volumes in /var/lib/proa/storage");
  await host.run(proaPath(), ["uninstall"]);

  expect(busy.isRunning).toBe(true);
  expect(await journal()).toMatch(/start\nhook\nend\n$/);
  expect(await sh("cd /var/lib; find own proa -path proa/storage -prune -o ! -type d -print | sort")).toBe(
    "own/bound/marker\nown/linked/marker\nproa/agent/a disk/marker\nproa/server/bind/marker\n",
  );
  await sh("nft delete table ip proa-sandbox");
  expect(await sh("iptables -S FORWARD")).toBe("-P FORWARD ACCEPT\n-A FORWARD -j DOCKER\n");
  expect([await liveTraces(host), await fileTraces(host)]).toEqual(["", ["/var/lib/proa"]]);
  expect(await sh("ls /usr/local/bin")).not.toMatch(/kubectl|helm/);
});
