import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { run } from "../../internal/process/run.ts";
import { checkout, fullRun, openNetwork, prepareProa, toolsFolder } from "../support/index.ts";
import { container, Pods } from "../support/pods.ts";

let folder;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "proa-release-"));
});
afterAll(() => rm(folder, { recursive: true }));

const sh = async (script, ...args) => (await run("sh", ["-ec", script, "sh", ...args], { cwd: folder })).stdout;

describe.runIf(fullRun)("npm run release", { timeout: 900_000 }, () => {
  beforeAll(() => run("npm", ["run", "release", "--", "--output", folder], { cwd: checkout }), 900_000);

  test("writes archives and packages for both processors, with their checksums and licences", async () => {
    expect((await sh("sha256sum --check SHA256SUMS")).replaceAll(/_\d.*_/g, "_").split(": OK\n")).toEqual([
      ...["install.sh", "THIRD-PARTY-LICENSES.txt", "proa-linux-x64.tar.gz", "proa_amd64.deb"],
      ...["proa-linux-arm64.tar.gz", "proa_arm64.deb", ""],
    ]);
    expect(await sh("dpkg-deb --field proa_*_arm64.deb Depends")).toContain("runc | containerd.io");
    const licences = await readFile(join(folder, "THIRD-PARTY-LICENSES.txt"), "utf8");
    const { dependencies } = JSON.parse(await readFile(join(checkout, "package.json"), "utf8"));
    for (const [name, version] of Object.entries(dependencies)) expect(licences).toContain(`\n${name} ${version} (`);
    expect(licences).toContain("Copyright Node.js contributors");
  });

  test("the arm64 executable serves the API to kubectl under qemu-user", async () => {
    await sh("tar -xzf proa-linux-arm64.tar.gz");
    const executable = join(folder, "proa-linux-arm64/proa");
    // Its pause image is for arm64 too.
    expect(await sh(`grep -ac '{"architecture":"arm64","os":"linux"' "$1"`, executable)).toBe("1\n");
    await using network = await openNetwork();
    const host = await network.addHost();
    const proa = await prepareProa(host);
    const emulated = ["-L", "/usr/aarch64-linux-gnu", executable, "server", "--disable-agent"];
    const server = await host.start(join(toolsFolder, "qemu-aarch64"), emulated);
    await expect.poll(() => server.log(), { timeout: 400_000 }).toMatch(/the API server is ready|error/);
    expect(server.log()).not.toContain("error");
    await proa.kubectl(["create", "configmap", "kept", "--from-literal=on=arm64"]);
    expect(await proa.kubectl(["get", "configmap", "kept", "-o", "jsonpath={.data.on}"])).toBe("arm64");
    expect(await proa.kubectl(["get", "--raw", "/version"])).toContain("linux/arm64");
  });
});

// npm fetches the dependencies, so these need its registry.
describe.runIf(fullRun)("installed by npm outside the checkout, proa runs a workload", { timeout: 900_000 }, () => {
  test.each([
    { from: "npm pack's archive", source: `./$(npm pack --silent "$1")` },
    { from: "a git URL", source: `git+file://$1#$(git -C "$1" rev-parse HEAD)` },
  ])("from $from", async ({ source }) => {
    const prefix = await mkdtemp(join(folder, "prefix-"));
    await sh(`npm install --global --install-links --prefix "$2" --no-audit --no-fund "${source}"`, checkout, prefix);
    await using network = await openNetwork();
    const proa = await prepareProa(await network.addHost({ hide: ["node", "npm"] }));
    await proa.start([], join(prefix, "bin/proa"));
    const pods = await Pods.open(proa);
    expect(await pods.run("hello", { containers: [container("main", "echo hello")] })).toEqual({ main: "hello\n" });
  });
});
