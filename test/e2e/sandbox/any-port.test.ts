import { expect, test } from "vitest";
import { openNetwork, proaPath, toolPath } from "../../support/index.ts";
import { AS_NOBODY } from "./machine.ts";

test("control planes without root each take one free port, and say little", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  await host.run("mkdir", ["-m", "777", "/var/lib/work"]);
  const start = async (name, flags) => {
    const kubeconfig = `/var/lib/work/${name}.yaml`;
    const own = [`--data-dir=/var/lib/work/${name}`, `--write-kubeconfig=${kubeconfig}`, ...flags];
    const args = [...AS_NOBODY, proaPath(), "server", "--disable-agent", "--https-listen-port=0", ...own];
    const server = await host.start("setpriv", args, { logName: name });
    const kubectl = async (...more) =>
      (await host.run(toolPath("kubectl"), ["--kubeconfig", kubeconfig, ...more])).stdout;
    await expect.poll(() => kubectl("get", "serviceaccount/default", "-o", "name")).toContain("default");
    const [, port] = /server: .*:(\d+)/.exec(await host.readFile(kubeconfig));
    expect(await kubectl("get", "endpointslice/kubernetes", "-o", "jsonpath={.ports[0].port}")).toBe(port);
    return { server, port };
  };
  const started = await Promise.all([start("a", []), start("b", ["--bind-address=127.0.0.1"])]);

  const listening = (await host.run("ss", ["-Hlntu"])).stdout.match(/(?<=:)\d+(?= )/g);
  expect(listening.toSorted()).toEqual(started.map(({ port }) => port).toSorted());
  for (const { server } of started) {
    expect(server.log()).not.toMatch(/warn|error/i);
    expect((await server.stop()).exitCode).toBe(0);
  }
});
