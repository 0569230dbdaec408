import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { changeAddress } from "../../support/host-faults.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import * as on from "../../support/servers.ts";

// Each test goes on from the one before.

const WEB = container("web", "exec httpd -f -p 8080 -h /etc");

describe.runIf(fullRun).each([1, 3])("%i servers", (count) => {
  const stack = new AsyncDisposableStack();
  const addresses = new Map();
  let servers;
  let ids;

  const move = async (server, lastByte) => addresses.set(server, await changeAddress(server.host, lastByte));
  const members = async () => JSON.parse(await on.etcdctl(servers[0], "member", "list", "-w", "json")).members;
  const idsOf = (all) => all.map(({ name, ID }) => `${name} ${ID}`).sort();

  async function expectAllToFollow() {
    const [first] = servers;
    const wanted = servers.map((server) => addresses.get(server));
    const field = async (kind, path) =>
      (await first.kubectl(["get", kind, "-o", `jsonpath={.items[*].${path}}`])).split(" ");
    await eventually(async () => {
      expect(await field("nodes", "status.addresses[0].address")).toEqual(wanted);
      expect((await on.apiAddressesOf(first)).sort()).toEqual(wanted.toSorted());
      if (count === 1) return;
      const urls = (await members()).flatMap(({ peerURLs }) => peerURLs);
      expect(urls.sort()).toEqual(wanted.map((address) => `https://${address}:2380`).sort());
    });
    expect(idsOf(await members())).toEqual(ids);
    // kubectl checks the address against the certificate.
    for (const address of wanted) await first.kubectl([`--server=https://${address}:6443`, "get", "nodes"]);
    const fetches = (await field("pods", "status.podIP")).map((ip) => `timeout 5 wget -qO- ${ip}:8080/hostname`);
    const script = ["set -e", "nc -w 3 kubernetes.default 443 -e true", ...fetches].join("\n");
    for (const { host } of servers) {
      await eventually(() => first.kubectl(["exec", host.name, "--", "sh", "-c", script], { timeoutMs: 30_000 }));
    }
  }

  beforeAll(async () => {
    ({ servers } = await on.prepareServers(stack, ["a", "b", "c"].slice(0, count)));
    await servers[0].start(count > 1 ? ["--cluster-init"] : []);
    for (const server of servers.slice(1)) await server.start(on.joining(servers[0]));
    for (const server of servers) {
      addresses.set(server, server.host.address);
      await (await Pods.open(server)).start(server.host.name, { containers: [WEB] });
    }
    ids = idsOf(await members());
  });
  afterAll(() => stack.disposeAsync());

  test("one comes back with another address", async () => {
    const last = servers.at(-1);
    await last.stop();
    await move(last, 101);
    await last.start();
    await expectAllToFollow();
  });

  test("one gets another address while it runs", async () => {
    await move(servers[0], 102);
    await expectAllToFollow();
    expect(await servers[0].log()).not.toMatch(/^error: /m);
  });

  test.runIf(count > 1)(
    "all come back with others, two with each other's, and --server leads them together",
    async () => {
      const [a, b, c] = servers;
      await Promise.all(servers.map((server) => server.stop()));
      await Promise.all([move(a, 101), move(b, 103), move(c, 102)]);
      const toB = [`--server=https://${addresses.get(b)}:6443`];
      await Promise.all([a.start(toB), b.start(), c.start(toB)]);
      await expectAllToFollow();
    },
  );
});
