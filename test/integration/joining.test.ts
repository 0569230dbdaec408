import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:https";
import { join as joinPath } from "node:path";
import { connect as connectTls } from "node:tls";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { saveIdentity } from "../../internal/agent/join/identity.ts";
import { endpointOf, join } from "../../internal/agent/join/join.ts";
import { Renewal } from "../../internal/agent/join/renewal.ts";
import { Tunnel } from "../../internal/agent/join/tunnel.ts";
import { NODES, PODS, SECRETS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { freeDeletedNames } from "../../internal/control/cluster/join/joining.ts";
import { BootstrapTokens, rotateServerToken } from "../../internal/control/cluster/join/token-commands.ts";
import { TokenFiles } from "../../internal/control/cluster/join/token-files.ts";
import { askServer } from "../../internal/join/request.ts";
import { runAll } from "../../internal/lifecycle/run.ts";
import { createLogger, silentLogger } from "../../internal/log/logger.ts";
import { signLeaf } from "../../internal/pki/sign.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { startPart } from "../support/running.ts";

const running = new AsyncDisposableStack();
let api;
let token;
let machines = 0;

beforeAll(async () => {
  api = running.use(await openTestApiServer({ joins: true, flags: { "agent-token": ["for-agents"] } }));
  token = (await readFile(joinPath(api.directory, "token"), "utf8")).trim();
  running.use(
    startPart((signal) =>
      freeDeletedNames({ client: api.client, clock: systemClock, log: silentLogger }, api.access, signal),
    ),
  );
});
afterAll(() => running.disposeAsync());

/** A host with a password and a disk of its own. */
function machine(nodeName) {
  const lines = [];
  const log = createLogger({ clock: systemClock, write: (line) => lines.push(line) });
  const own = { nodeName, password: `the password of machine ${++machines}`, clock: systemClock, log };
  const identityPath = joinPath(api.directory, `machine-${machines}.json`);
  const options = { ...own, server: api.url, addresses: ["192.0.2.12"], identityPath };
  return {
    lines,
    options,
    password: own.password,
    join: (text, more = {}) =>
      join({ ...options, token: text && { flag: "--token", text }, ...more }, new AbortController().signal),
    tunnel: (identity) => new Tunnel({ ...own, endpoint: endpointOf(api.url, identity, "kubelet") }),
  };
}

const register = (name, status = {}) =>
  api.client.create(NODES, { metadata: { name }, status: { nodeInfo: { kubeletVersion: "v1" }, ...status } });

test("a node gets certificates for its own name, with none of the server's, and no right to Secrets", async () => {
  const identity = await machine("a").join(token, { addresses: ["192.0.2.12", "127.0.0.1"] });
  expect(new X509Certificate(identity.certificates.serving).subjectAltName).toBe("DNS:a, IP Address:192.0.2.12");
  const [kubelet, network] = await Promise.all(
    ["kubelet", "network"].map((it) => connect(endpointOf(api.url, identity, it), { userAgent: it })),
  );
  await kubelet.create(NODES, { metadata: { name: "a" } });
  await expect(kubelet.create(NODES, { metadata: { name: "other" } })).rejects.toMatchObject({ code: 403 });
  expect((await network.list(PODS)).items).toEqual([]);
  await expect(network.list(SECRETS, { namespace: "kube-system" })).rejects.toMatchObject({ code: 403 });

  const impostor = await machine("kubernetes").join(token);
  expect(new X509Certificate(impostor.certificates.serving).checkHost("kubernetes")).toBeUndefined();
});

test.each([
  ["a wrong password", () => `${token}x`, /refuses the token: it is wrong.*\n {2}fix: /],
  [
    "another cluster's CA",
    () => token.replace(/^K10.{8}/, "K1000000000"),
    /the CA of .* is not the one that the token names/,
  ],
  ["half a token", () => token.slice(0, 40), /--token is cut short/],
  ["an unknown bootstrap token", () => "abcdef.0123456789abcdef", /refuses the token/],
  ["no token", () => undefined, /has not joined a cluster, and has no token/],
])("%s is refused by its cause", async (_, textOf, message) => {
  await expect(machine("b").join(textOf())).rejects.toThrow(message);
});

test("the agents' token does too, and one without the CA's hash gets a warning", async () => {
  const host = machine("bare");
  await host.join("for-agents");
  expect(host.lines.join()).toContain("the token does not name the cluster's CA");
});

test("a name is one machine's until its Node is deleted, and then the old machine is shut out", async () => {
  const [first, second] = [machine("c"), machine("c")];
  const identity = await first.join(token);
  await expect(second.join(token)).rejects.toThrow(/the node name c is taken.*\n.*kubectl delete node c/);
  await register("c");
  expect((await first.join()).keys).not.toEqual(identity.keys);
  await api.client.delete(NODES, { name: "c" });
  await expect.poll(() => second.join(token)).toMatchObject({ nodeName: "c" });
  await expect(first.join()).rejects.toThrow("is taken");
  await expect(first.tunnel(identity).run(new AbortController().signal)).rejects.toThrow("is taken");
});

test("the name of the server's node, or of one that was set up by hand, cannot be joined under", async () => {
  await register("by-hand");
  for (const name of ["test", "by-hand"]) await expect(machine(name).join(token)).rejects.toThrow("is taken");
});

test("a node that has joined starts without its server", async () => {
  const host = machine("d");
  const identity = await host.join(token);
  expect(await host.join(token, { server: "https://127.0.0.1:1" })).toEqual(identity);
});

test("a clock that is off is named", async () => {
  const host = machine("e");
  await host.join(token, { clock: { ...systemClock, nowMs: () => Date.now() - 7_200_000 } });
  expect(host.lines.join()).toMatch(/this host's clock is behind the server's.* by=(1h59m5\ds|2h)/);
});

test("a bootstrap token admits until it is deleted, and a node that it has admitted stays", async () => {
  const tokens = await BootstrapTokens.open(api.kubeconfig, systemClock);
  const options = {
    ttl: "1h",
    description: "a\nb",
    groups: "system:bootstrappers:proa:default-node-token",
    usages: "authentication",
  };
  const [made, foreign] = [
    await tokens.create(undefined, options),
    await tokens.create(undefined, { ...options, groups: "system:bootstrappers:x" }),
  ];
  const host = machine("f");
  await host.join(made);
  await expect(machine("g").join(foreign)).rejects.toThrow("refuses the token");
  const [id, secret] = made.split("::")[1].split(".");
  expect(await tokens.list("text")).toMatch(new RegExp(`^${id} +(59|60)m .* authentication +a b `, "m"));
  expect(await tokens.list("json")).not.toContain(secret);
  await tokens.delete(made);
  await expect(machine("g").join(made)).rejects.toThrow("refuses the token");
  expect(await host.join(made)).toMatchObject({ nodeName: "f" });
});

test.each([
  {},
  { nodeName: "A/b" },
  { nodeName: "h", addresses: ["x"] },
  { nodeName: "h", addresses: [], publicKeys: { kubelet: "x" } },
  "[",
])("the request %j is a 400, and without a token a 401", async (body) => {
  const send = (headers) => api.request("POST", "/v1-proa/join", { body, headers, tls: {} });
  expect((await send({ authorization: `Basic ${btoa("node:for-agents")}` })).status).toBe(400);
  expect((await send({})).status).toBe(401);
});

test("one node's credentials cannot read another's Secrets, change its pods or take its tunnel", async () => {
  const [thief, victim] = [machine("thief"), machine("victim")];
  const [stolen] = [await thief.join(token), await victim.join(token)];
  await Promise.all([register("thief"), register("victim")]);
  const key = { namespace: "kube-public", name: "victims" };
  await api.client.create(SECRETS, { metadata: key });
  await api.client.create(SERVICE_ACCOUNTS, { metadata: { ...key, name: "default" } });
  const spec = {
    nodeName: "victim",
    containers: [{ name: "a", image: "a", envFrom: [{ secretRef: { name: key.name } }] }],
  };
  await api.client.create(PODS, { metadata: key, spec });
  const mirror = { namespace: key.namespace, name: "bait", annotations: { "kubernetes.io/config.mirror": "x" } };
  const merge = (body) => ({ type: "merge", body });
  for (const name of ["kubelet", "network"]) {
    const client = await connect(endpointOf(api.url, stolen, name), { userAgent: name });
    const attempts = [
      client.get(SECRETS, key),
      client.list(SECRETS, { namespace: key.namespace }),
      client.get(SECRETS, { namespace: "kube-system", name: "victim.node-password.proa" }),
      client.create(PODS, { metadata: mirror, spec: { ...spec, nodeName: "thief" } }),
      client.create(SERVICE_ACCOUNTS, { metadata: key, spec: {} }, { subresource: "token" }),
      client.patch(PODS, key, merge({ metadata: { labels: { a: "b" } } })),
      client.patch(PODS, key, merge({ status: { phase: "Failed" } }), { subresource: "status" }),
      client.create(PODS, { metadata: key }, { subresource: "eviction" }),
      client.delete(PODS, key),
      client.patch(NODES, { name: "victim" }, merge({ status: { addresses: [] } }), { subresource: "status" }),
      client.delete(NODES, { name: "victim" }),
    ];
    expect((await Promise.allSettled(attempts)).map(({ reason }) => reason?.code)).toEqual(attempts.map(() => 403));
  }
  for (const text of [token, undefined]) {
    await expect(machine("victim").join(text)).rejects.toThrow(/is taken|has no token/);
  }
  const attach = vi.spyOn(api.access.tunnels, "attach");
  const headers = { connection: "Upgrade", upgrade: "proa-tunnel", "x-proa-node-password": thief.password };
  const posing = {
    "impersonate-user": "system:node:victim",
    "x-remote-user": "system:node:victim",
    "x-remote-group": "system:nodes",
  };
  const open = (name) =>
    askServer(
      endpointOf(api.url, stolen, name),
      { path: "/v1-proa/tunnel", headers: { ...headers, ...posing }, timeoutMs: 30_000 },
      new AbortController().signal,
    );
  await expect(open("network")).rejects.toMatchObject({ code: 401 });
  const { socket } = await open("kubelet");
  await expect.poll(() => attach.mock.calls.map(([name]) => name)).toEqual(["thief"]);
  socket.destroy();
});

test("a running node renews its certificates near their end, and when it is asked to", async () => {
  const clock = new FakeClock(Date.now());
  const { options, join: joinWith } = machine("renewing");
  const renewal = new Renewal({ ...options, clock }, await joinWith(token));
  await using _running = startPart((signal) => runAll([(own) => renewal.run(own)], signal));
  const renewedAfter = async (cause) => {
    const before = renewal.identity;
    await clock.advance(3_600_000);
    expect(renewal.identity).toBe(before);
    await cause();
    await expect.poll(() => clock.advance(10_000).then(() => renewal.identity)).not.toBe(before);
  };
  await renewedAfter(() => renewal.request("moved", ["192.0.2.99"]));
  expect(new X509Certificate(renewal.identity.certificates.serving).subjectAltName).toContain("192.0.2.99");
  await renewedAfter(() => clock.step(300 * 86_400_000));
});

test("a node whose certificate has expired joins again with no token, unless its Node has been deleted", async () => {
  const lapsed = machine("lapsed");
  const expire = async (identity) => {
    const profile = { usage: "client", commonName: "system:node:lapsed", organizations: ["system:nodes"] };
    const kubelet = await signLeaf({
      authority: api.certificates.clientCa,
      profile,
      key: identity.keys.kubelet,
      expiresMs: Date.now() - 86_400_000,
    });
    const expired = { ...identity, certificates: { ...identity.certificates, kubelet } };
    await saveIdentity(lapsed.options.identityPath, expired);
    return connect(endpointOf(api.url, expired, "kubelet"), { userAgent: "test" });
  };
  const client = await expire(await lapsed.join(token));
  await register("lapsed");
  await expect(client.get(NODES, { name: "lapsed" })).rejects.toMatchObject({ code: 401 });
  await expect(lapsed.join(undefined, { password: "another machine's password" })).rejects.toThrow("refuses");
  const renewed = await lapsed.join(undefined);
  expect(new X509Certificate(renewed.certificates.kubelet).validToDate.getTime()).toBeGreaterThan(Date.now());

  await expire(renewed);
  await api.client.delete(NODES, { name: "lapsed" });
  await expect.poll(() => api.client.list(SECRETS).then(JSON.stringify)).not.toContain("lapsed.node-password");
  await expect(lapsed.join(undefined)).rejects.toThrow("its Node has been deleted");
});

describe("through a node's tunnel", () => {
  async function openNode(name) {
    const host = machine(name);
    const identity = await host.join(token);
    const tls = { cert: identity.certificates.serving, key: identity.keys.serving };
    const kubelet = createServer(tls, (request, response) => {
      if (request.url === "/stall") response.write(Buffer.alloc(16 << 20));
      else request.pipe(response);
    }).listen(0, "127.0.0.1");
    await once(kubelet, "listening");
    // Nothing is at this address.
    const addresses = [{ type: "InternalIP", address: "192.0.2.99" }];
    await register(name, { addresses, daemonEndpoints: { kubeletEndpoint: { Port: kubelet.address().port } } });
    const tunnel = host.tunnel(identity);
    const stop = new AbortController();
    tunnel.run(stop.signal).catch(() => {});
    onTestFinished(() => {
      stop.abort();
      kubelet.close().closeAllConnections();
    });
    const untilOpened = (times) =>
      expect.poll(() => host.lines.filter((line) => line.includes("is open")).length).toBe(times);
    await untilOpened(1);
    const echo = (body) => api.request("POST", `/api/v1/nodes/${name}/proxy/echo`, { body });
    return { kubelet, tunnel, untilOpened, echo };
  }

  test("the server reaches the kubelet, both ways, past streams that nobody reads", async () => {
    const { kubelet, echo } = await openNode("t1");
    for (const _ of [1, 2, 3]) {
      const socket = api.access.tunnels.open({ nodeName: "t1", host: "127.0.0.1", port: kubelet.address().port });
      const stalled = connectTls({ socket, rejectUnauthorized: false }).on("error", () => {});
      stalled.write("GET /stall HTTP/1.1\r\nhost: a\r\n\r\n");
      await once(stalled, "readable");
    }
    const body = "0123456789".repeat(500_000);
    expect((await echo(body)).text === body).toBe(true);
  });

  test("a node that is stopped as it starts opens none", async () => {
    const host = machine("t0");
    const tunnel = host.tunnel(await host.join(token));
    await expect(tunnel.run(AbortSignal.abort(new Error("stopped")))).rejects.toThrow("stopped");
    expect(host.lines.join()).not.toContain("is open");
  });

  test("a closed port is refused, and a tunnel that is cut comes back", async () => {
    const { kubelet, tunnel, untilOpened, echo } = await openNode("t2");
    tunnel.reconnect();
    await untilOpened(2);
    expect((await echo("a")).text).toBe("a");
    kubelet.close();
    expect(await echo("a")).toMatchObject({ status: 503, text: expect.stringContaining("ECONNREFUSED") });
  });
});

test("the server's token is kept, is checked against a flag, and changes only by rotation", async () => {
  const files = new TokenFiles(api.directory, api.certificates.serverCa.certificate);
  const given = (text) => ({ server: { flag: "--token", text }, agent: undefined });
  await files.ensure(given(token));
  await expect(files.ensure(given("another"))).rejects.toThrow(
    /--token is not this cluster's token\n.*proa token rotate/,
  );
  const rotated = await files.rotate({ next: { flag: "--new-token", text: "another" } });
  await expect(machine("i").join(token)).rejects.toThrow("refuses the token");
  await expect(machine("i").join("for-agents")).rejects.toThrow("refuses the token");
  expect(await machine("i").join(rotated)).toMatchObject({ nodeName: "i" });
  await expect(rotateServerToken(api.directory, {})).rejects.toThrow("holds no server");
});
