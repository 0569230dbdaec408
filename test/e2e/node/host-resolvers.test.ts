import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { checkout, fullRun, openNetwork, proaPath, startProa } from "../../support/index.ts";
import { container, eventually, Pods } from "../../support/pods.ts";

const ROUTER = join(checkout, "test/support/router-program.ts");
const MANNER = "/run/manner";
const API = "kubernetes.default.svc.cluster.local";

describe.runIf(fullRun)("the host's resolver", () => {
  const stack = new AsyncDisposableStack();
  let host;
  let proa;
  let router;
  let pods: Pods;

  const start = (name, spec = {}) => pods.start(name, { containers: [container("main")], ...spec });
  // wget asks the C library, with its search list, and tells the address before it tries it.
  const addressIn = async (pod, name) =>
    /\((.*):1\)|bad address/.exec(await pods.exec(pod, `timeout 2 wget http://${name}:1/ 2>&1; true`))?.[1] ?? "none";
  const diagnosis = async () =>
    (await host.run(proaPath(), ["check-config"], { allowFailure: true })).stdout
      .match(/.* DNS: .*(\n +fix: .*)?/g)
      .join("\n");

  beforeAll(async () => {
    host = await stack.use(await openNetwork()).addHost();
    await host.writeFile("/etc/resolv.conf", "nameserver 127.0.0.53\n");
    await host.writeFile(MANNER, "honest");
    router = await host.start(process.execPath, [ROUTER, "127.0.0.54", MANNER], { logName: "router" });
    proa = await startProa(host);
    pods = await Pods.open(proa);
  });
  afterAll(() => stack.disposeAsync());

  test("may be a dead stub, then absent, then another: pods follow, with either policy", async () => {
    await Promise.all([start("first"), start("default", { dnsPolicy: "Default" })]);
    for (const [text, outside] of [
      ["nameserver 127.0.0.53\n", /SERVFAIL/],
      ["", /SERVFAIL/],
      ["nameserver 127.0.0.54\n", /203\.0\.113\.7/],
    ]) {
      await host.writeFile("/etc/resolv.conf", text);
      for (const pod of ["first", "default"]) {
        const lookUp = (name) => pods.exec(pod, `timeout 2 nslookup -type=a ${name} 2>&1; true`);
        await eventually(async () => expect(await lookUp("a.example.test")).toMatch(outside));
        expect(await lookUp(API)).toContain("10.43.0.1\n");
      }
    }
  });

  test("has search domains that pods inherit, and that never see a cluster name", async () => {
    await host.writeFile("/etc/resolv.conf", "nameserver 127.0.0.54\nsearch fine.test home.test\n");
    await host.writeFile(MANNER, "wildcard");
    await start("searching");
    await eventually(async () => expect(await addressIn("searching", "a.example.test")).toBe("203.0.113.66"));
    for (const manner of ["wildcard", "failing", "silent"]) {
      await host.writeFile(MANNER, manner);
      await eventually(async () => expect(await addressIn("searching", API)).toBe("10.43.0.1"));
    }
    expect(router.log()).not.toContain("cluster.local");
  });

  test.for([
    ["wildcard", "has an address for every name"],
    ["failing", "fails"],
    ["silent", "is silent"],
  ])("check-config names the %s domain", async ([manner, fault]) => {
    await host.writeFile(MANNER, manner);
    expect(await diagnosis()).toMatch(
      new RegExp(`^ok .* fine.test .*\nWARN .* home.test ${fault}.*\n.*--drop-search-domain home.test`),
    );
  });

  test("one setting drops that domain", async () => {
    await host.writeFile("/etc/proa/config.yaml", "drop-search-domain: Home.Test.\n");
    await proa.stop();
    await proa.start();
    await start("spared");
    await eventually(async () => expect(await addressIn("spared", "a.example.test")).toBe("203.0.113.7"));
    expect(await pods.exec("spared", "grep search /etc/resolv.conf")).toMatch(/ cluster.local fine.test\n/);
    expect(await diagnosis()).not.toContain("home.test");
  });
});
