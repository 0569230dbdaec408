import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { copyWithMode } from "../../scripts/release/layout.ts";
import { buildArchive, writeChecksums } from "../../scripts/release/packages.ts";
import { checkout, fullRun, openNetwork, proaPath, toolsFolder } from "../support/index.ts";
import { fileTraces, liveTraces, openInstaller, SHARED_DISK_CONFIG } from "../support/installer.ts";

const running = new AsyncDisposableStack();
let installer;
let network;

beforeAll(async () => {
  installer = running.use(await openInstaller());
  network = running.use(await openNetwork());
});
afterAll(() => running.disposeAsync());

const sh = async (host, script, env = {}) => (await host.run("sh", ["-ec", script], { env })).stdout;
const standIn = (host, name, script) => host.writeFile(`/usr/local/sbin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

test("an unsupported platform is refused with the reason", async () => {
  const host = await network.addHost();
  for (const [program, script, reason] of [
    ["getconf", "echo glibc 2.31", "needs glibc 2.34 or later, and this host has glibc 2.31"],
    ["getconf", "exit 1", "this host has another C library"],
    ["getconf", "echo 32", "this system is 32-bit"],
    ["uname", '[ "$1" = -s ] && echo Linux || echo armv7l', "not on armv7l"],
    ["uname", "echo Darwin", "Linux only, not on Darwin"],
  ]) {
    await standIn(host, program, script);
    await expect(installer.runOn(host)).rejects.toThrow(reason);
  }
  expect(await fileTraces(host)).toEqual([]);
});

test("each package manager is asked by its own names for what is missing, and not for Docker's programs", async () => {
  const host = await network.addHost({ hide: ["apt-get", "conntrack", "ethtool", "/usr/lib/cni", "/opt/cni"] });
  await expect(installer.runOn(host)).rejects.toThrow("there is no apt-get, dnf, zypper or pacman");
  for (const [manager, names] of [
    ["pacman", "--noconfirm cni-plugins conntrack-tools"],
    ["zypper", "--no-recommends cni-plugins conntrack-tools"],
    ["dnf", "install -y conntrack-tools containernetworking-plugins"],
    ["apt-get", "--no-remove conntrack containernetworking-plugins"],
  ]) {
    await standIn(host, manager, 'echo "$*" >/run/asked; exit 1');
    await expect(installer.runOn(host)).rejects.toThrow(`mend what ${manager} reports`);
    expect(await host.readFile("/run/asked")).toMatch(new RegExp(` ${names} ethtool\n$`));
  }
  await expect(installer.runOn(host, ["--offline"])).rejects.toThrow(
    /missing: conntrack containernetworking-plugins$/m,
  );
});

describe.runIf(fullRun)("from a release", () => {
  let folder;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "proa-served-"));
    running.defer(() => rm(folder, { recursive: true }));
    const contents = { processor: "x64", executable: proaPath(), licences: join(checkout, "LICENSE") };
    await writeChecksums(folder, [await buildArchive({ ...contents, output: folder, level: 1 })]);
    await copyWithMode(join(checkout, "scripts/install.sh"), join(folder, "install.sh"), 0o755);
  });

  test("piped, it verifies the download, and saves the proxy settings as they are", async () => {
    const host = await network.addHost();
    await host.writeFile("/etc/proa/config.yaml", SHARED_DISK_CONFIG);
    const script = `http.createServer((asked, answer) => fs.createReadStream("." + asked.url).pipe(answer))
      .listen(8000, "127.0.0.1", () => console.log("listening"))`;
    const server = await host.start(process.execPath, ["-e", script], { cwd: folder });
    await expect.poll(() => server.log()).toContain("listening");
    const proxy = 'http://me:a"b$c`d\\e f@127.0.0.1:1';
    const env = { PROA_RELEASE_URL: "http://127.0.0.1:8000/", PROA_TEST_TOOLS: toolsFolder };
    const install = () =>
      sh(host, "curl -fsS http://127.0.0.1:8000/install.sh | sh", {
        ...env,
        HTTPS_PROXY: proxy,
        NO_PROXY: "127.0.0.1",
        PROA_DATA_DIR: "/var/lib/my $data",
      });

    const checksums = await readFile(join(folder, "SHA256SUMS"), "utf8");
    await writeFile(join(folder, "SHA256SUMS"), checksums.replace(/^\w{8}/, "00000000"));
    await expect(install()).rejects.toThrow("does not match SHA256SUMS");
    expect(await fileTraces(host)).toEqual(["/etc/proa"]);
    await writeFile(join(folder, "SHA256SUMS"), checksums);
    expect(await install()).toContain("The cluster is ready.");
    expect((await sh(host, "cat /proc/$(pgrep -x containerd)/environ")).split("\0")).toContain(`HTTPS_PROXY=${proxy}`);
    expect(await sh(host, "stat -c %a /etc/proa/service.env")).toBe("600\n");
    expect(await sh(host, "ls /var/lib/my*; proa uninstall >/dev/null; ls /var/lib")).toMatch(
      /^agent\nserver\n(?!.*my)/s,
    );
    await host.cut();
  });

  test("an image is installed offline and unstarted, and each clone makes its own keys", async () => {
    const image = await network.addHost({ hide: ["kubectl", "helm"] });
    await image.writeFile("/etc/proa/config.yaml", SHARED_DISK_CONFIG);
    const install = `tar -xzf ${folder}/proa-linux-x64.tar.gz -C /opt; /opt/proa-linux-x64/install.sh --offline`;
    expect(await sh(image, `${install} --no-start`)).toContain("not started");
    expect(await liveTraces(image)).toBe("");
    expect(await fileTraces(image)).not.toContain("/var/lib/proa");
    expect(await sh(image, "cat /etc/systemd/system/multi-user.target.wants/proa.service")).toContain("proa server");
    await sh(image, `tar -cf ${folder}/disk.tar /etc/proa /usr/local/bin/proa /opt/proa-linux-x64`);

    const secrets = [];
    for (const clone of [await network.addHost(), await network.addHost()]) {
      await sh(clone, `tar -xf ${folder}/disk.tar -C /; /opt/proa-linux-x64/install.sh --offline`);
      secrets.push(...(await sh(clone, "cd /var/lib/proa/server; md5sum token tls/*.key")).match(/^\w+/gm));
      await clone.cut();
    }
    expect(secrets.length).toBeGreaterThan(8);
    expect(new Set(secrets).size).toBe(secrets.length);
  });
});
