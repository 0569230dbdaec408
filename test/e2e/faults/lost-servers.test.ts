import { expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import * as on from "../../support/servers.ts";

test.runIf(fullRun)("a join that fails costs no quorum, pods outlast its loss, and one command recovers", async () => {
  await using stack = new AsyncDisposableStack();
  const { servers } = await on.prepareServers(stack, ["a", "b", "c", "d"]);
  const [a, b, c, d] = servers;
  await a.start(["--cluster-init"]);
  for (const server of [b, c]) await server.start(["--disable-agent", ...on.joining(a)]);
  const web = container("web", "exec httpd -f -p 8080 -h /etc");
  const { status } = await (await Pods.open(a)).start("web", { containers: [web] }, { labels: { app: "web" } });
  await a.kubectl(["expose", "pod/web", "--port=8080", "--cluster-ip=10.43.0.80"]);
  const fetchByName = `const r = new dns.promises.Resolver(); r.setServers(["10.43.0.10"]);
    const [ip] = await r.resolve4("web.default.svc.cluster.local");
    console.log(await (await fetch("http://" + ip + ":8080/hostname")).text())`;
  const expectServed = async () =>
    expect((await a.host.run(process.execPath, ["-e", fetchByName])).stdout.trim()).toBe("web");
  await eventually(expectServed);

  await c.host.cut();
  // Nothing reaches the newcomer, so it cannot catch up before it dies.
  await d.host.run("iptables", ["-A", "INPUT", "-p", "tcp", "--dport", "2380", "-j", "DROP"]);
  await d.launch(["--disable-agent", ...on.joining(a)]);
  await expect.poll(() => on.command(a, "status")).toMatch(/^d +learner/m);
  await d.host.cut();
  await on.putSecret(b, "degraded", "acknowledged");

  await b.host.cut();
  await eventually(() => expect(a.kubectl(["get", "pods"], { timeoutMs: 60_000 })).rejects.toThrow());
  await expect.poll(() => a.log()).toContain("lost the lease");
  await expectServed();

  await a.stop();
  await on.command(a, "server", "--cluster-reset");
  await a.start();
  await b.host.boot();
  expect(await on.refusalOf(b)).toMatch(/was reset without it\n {2}fix: /);
  expect([await on.membersOf(a), await on.secretOf(a, "degraded")]).toEqual([["a"], "acknowledged"]);
  await eventually(expectServed);
  expect((await (await Pods.open(a)).get("web")).status.containerStatuses).toEqual(status.containerStatuses);
});
