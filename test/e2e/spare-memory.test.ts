import { expect, test } from "vitest";
import { inParallel } from "../../scripts/bench/load.ts";
import { fullRun, openNetwork, startProa } from "../support/index.ts";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";

test.runIf(fullRun)("a server gives back most of what a burst of work took", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  const proa = await startProa(host, { flags: ["--disable-agent"] });
  const api = await proa.connect();
  const usedMiB = async () => {
    const { stdout } = await host.run("sh", ["-c", "grep RssAnon /proc/$(pgrep -x proa)/status"]);
    return Number(/\d+/.exec(stdout)[0]) / 1024;
  };
  const before = await usedMiB();
  const data = { text: "x".repeat(20_000) };
  await inParallel(3000, (index) => api.request("POST", CONFIG_MAPS, { metadata: { name: `map-${index}` }, data }));
  const taken = (await usedMiB()) - before;
  expect(taken).toBeGreaterThan(60);

  await api.request("DELETE", CONFIG_MAPS);
  await expect.poll(async () => (await usedMiB()) - before, { interval: 1000 }).toBeLessThan(taken / 2);
  expect(await proa.log()).not.toContain("spare memory");
});
