import { expect, test } from "vitest";
import { openNetwork } from "../support/index.ts";
import { openInstaller } from "../support/installer.ts";

test("the installer starts a cluster on a host that is offline, and a second run leaves it alone", async () => {
  await using installer = await openInstaller();
  await using network = await openNetwork();
  const host = await network.addHost({ hide: ["node", "npm", "kubectl"] });
  expect(await installer.runOn(host)).toContain("The cluster is ready.");
  const { stdout } = await host.run("/usr/local/bin/kubectl", ["--kubeconfig=/etc/proa/proa.yaml", "get", "nodes"]);
  expect(stdout).toMatch(/\n\S+ +Ready /);

  const pid = await host.readFile("/run/proa-server.pid");
  expect((await host.run("pgrep", ["-x", "proa"])).stdout).toBe(pid);
  expect(await installer.runOn(host)).not.toContain("==>");
  expect(await host.readFile("/run/proa-server.pid")).toBe(pid);
});
