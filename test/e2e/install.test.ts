import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkout, openNetwork, proaPath, toolsFolder } from "../support/index.ts";

test("the installer starts a cluster on a host that is offline, and a second run leaves it alone", async () => {
  // A checkout whose build is current, whatever has been edited in the real one since.
  const copy = await mkdtemp(join(tmpdir(), "proa-install-"));
  onTestFinished(() => rm(copy, { recursive: true }));
  for (const name of ["scripts", "cmd", "package-lock.json"])
    await cp(join(checkout, name), join(copy, name), { recursive: true });
  await cp(proaPath(), join(copy, "dist/proa"));

  await using network = await openNetwork();
  const host = await network.addHost({ hide: ["node", "npm", "kubectl"] });
  const install = () =>
    host.run(join(copy, "scripts/install.sh"), [], { env: { PROA_TEST_TOOLS: toolsFolder }, timeoutMs: 240_000 });
  expect((await install()).stdout).toContain("The cluster is ready.");
  const { stdout } = await host.run("/usr/local/bin/kubectl", ["--kubeconfig=/etc/proa/proa.yaml", "get", "nodes"]);
  expect(stdout).toMatch(/\n\S+ +Ready /);

  const pid = await host.readFile("/run/proa-server.pid");
  expect((await host.run("pgrep", ["-x", "proa"])).stdout).toBe(pid);
  expect((await install()).stdout).not.toContain("==>");
  expect(await host.readFile("/run/proa-server.pid")).toBe(pid);
});
