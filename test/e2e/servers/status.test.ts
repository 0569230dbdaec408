import { expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { proaPath } from "../../support/proa.ts";
import { joining, prepareServers } from "../../support/servers.ts";

test.runIf(fullRun)("status lists the members, and still answers once the quorum is lost", async () => {
  await using stack = new AsyncDisposableStack();
  const [a, b] = (await prepareServers(stack, ["a", "b"], ["--disable-agent"])).servers;
  await a.start(["--cluster-init"]);
  await b.start(joining(a));
  const status = async () => (await a.host.run(proaPath(), ["status"], { allowFailure: true })).stdout;
  expect(await status()).toMatch(/Store: +raft.*\na +leader +https:.*\nb +voter +https:[^\n]*\n$/s);
  await b.host.cut();
  await expect.poll(status, { timeout: 60_000, interval: 1000 }).toMatch(/Server: +running.*the store has no leader/s);
});
