import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { connect as connectTls } from "node:tls";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { INGRESSES } from "../../../internal/api/generated/networking-v1.ts";
import { readAnnotations } from "../../../internal/control/routing/annotations.ts";
import { beforeFirst, NODE_ADDRESS, Routing } from "./setup.ts";

const routing = Routing.use();
const to = (name, port = { number: 80 }) => ({ service: { name, port } });
const rule = (host, ...paths) => ({
  host,
  http: { paths: paths.map(([path, name, pathType = "Prefix"]) => ({ path, pathType, backend: to(name) })) },
});

/** One backend at a host name of its own. */
async function publish(name, options = {}, annotations = {}) {
  const s = await routing.open();
  const server = await routing.backend(s, name, options);
  await s.create(INGRESSES, name, { metadata: { annotations }, spec: { rules: [rule(`${name}.test`, ["/", name])] } });
  await s.until(INGRESSES, name, { status: { loadBalancer: { ingress: [{ ip: NODE_ADDRESS }] } } });
  await expect.poll(() => routing.get(`http://${name}.test/`).then(({ text }) => text)).not.toBe("404 Not Found\n");
  return { s, server };
}

describe("hosts and paths", () => {
  beforeFirst(async () => {
    const s = await routing.open();
    for (const name of ["exact", "foo", "deep", "wild", "rest"]) await routing.backend(s, name);
    const rules = [
      rule(
        "a.test",
        ["/foo/", "foo"],
        ["/foo", "exact", "Exact"],
        ["/foo/bar", "deep", "ImplementationSpecific"],
        ["/gone", "absent"],
      ),
      rule("*.w.test", ["/", "wild"]),
    ];
    await s.create(INGRESSES, "a", { spec: { rules } });
    await s.create(INGRESSES, "b", {
      spec: { rules: [rule("b.test", ["/foo", "foo"])], defaultBackend: to("rest", { name: "web" }) },
    });
    await s.create(INGRESSES, "c", { spec: { ingressClassName: "other", rules: [rule("c.test", ["/", "foo"])] } });
    await s.untilEvent("a", `Warning BackendNotFound the Service ${s.namespace}/absent does not exist`);
    await s.until(INGRESSES, "b", { status: { loadBalancer: { ingress: [{ ip: NODE_ADDRESS }] } } });
  });

  test.each([
    ["a.test/foo", "exact"],
    ["A.Test.:80/foo?x=/bar", "exact"],
    ["a.test/foo/", "foo"],
    ["a.test/foo/barn", "foo"],
    ["a.test/foo/bar/baz", "deep"],
    ["a.test//foo//bar", "deep"],
    ["a.test/x/../%66oo/./bar", "deep"],
    ["a.test/foo/%2e%2e/x", 404],
    ["a.test/foo/..%2fx", 400],
    ["a.test/food", 404],
    ["a.test/FOO", 404],
    ["a.test/gone", 503],
    ["x.w.test/", "wild"],
    ["y.x.w.test/", 404],
    ["w.test/", 404],
    ["b.test/other", "rest"],
    ["c.test/", 404],
  ])("%s goes to %s", async (url, expected) => {
    await expect.poll(() => routing.who(`http://${url}`)).toBe(expected);
  });
});

test("a backend learns who asked from the ingress, and never from the client", async () => {
  await publish("headers");
  const forged = {
    "x-forwarded-for": "1.1.1.1",
    x_real_ip: "1",
    forwarded: "for=1",
    connection: "close, x-hop",
    "x-hop": "1",
    "x-kept": "1",
  };
  const { headers, url } = await routing.get("https://headers.test/a%2Fb//c?d=%2e", { headers: forged });
  expect(url).toBe("/a%2Fb//c?d=%2e");
  expect({ ...headers, connection: undefined }).toEqual({
    host: "headers.test",
    "x-kept": "1",
    "x-forwarded-for": "127.0.0.1",
    "x-real-ip": "127.0.0.1",
    "x-forwarded-host": "headers.test",
    "x-forwarded-proto": "https",
    "x-forwarded-port": "443",
  });
});

test("each name has its certificate, a new one holds at once, and a broken one is reported", async () => {
  const s = await routing.open();
  await routing.certificate(s, "one", "one.test");
  const tls = [
    { hosts: ["one.test"], secretName: "one" },
    { hosts: ["*.two.test"], secretName: "two" },
  ];
  await s.create(INGRESSES, "tls", { spec: { tls, rules: [{ host: "one.test" }] } });
  const namesAt = async (host) => (await routing.get(`https://${host}/`)).names;
  await expect.poll(() => namesAt("one.test")).toContain("DNS:one.test");
  await s.untilEvent("tls", `Warning InvalidCertificateRef the Secret ${s.namespace}/two does not exist`);
  expect(await namesAt("x.two.test")).not.toContain(".test");
  await routing.certificate(s, "two", "*.two.test");
  await routing.certificate(s, "one", "one.test", "renewed.test");
  await expect.poll(() => namesAt("x.two.test")).toContain("DNS:*.two.test");
  await expect.poll(() => namesAt("one.test")).toContain("DNS:renewed.test");
});

test("an Ingress that another controller would guard is not served, nor reached through a wider one", async () => {
  const { s } = await publish("app");
  const annotations = { "nginx.ingress.kubernetes.io/auth-url": "https://sso.test" };
  await s.create(INGRESSES, "admin", {
    metadata: { annotations },
    spec: { rules: [rule("app.test", ["/admin", "app"])] },
  });
  const why = "not served, since proa cannot enforce nginx.ingress.kubernetes.io/auth-url";
  await s.untilEvent(
    "admin",
    `Warning UnsupportedAnnotation ${why}: remove that, or give the Ingress another controller's class`,
  );
  for (const path of ["/admin", "//admin/x", "/%61dmin"])
    await expect.poll(() => routing.who(`http://app.test${path}`)).toBe(404);
  expect((await s.get(INGRESSES, "admin")).status.loadBalancer).toEqual({});
  expect(await routing.who("http://app.test/")).toBe("app");
});

test.each([
  ["nginx.ingress.kubernetes.io/whitelist-source-range", "10.0.0.0/8", true],
  ["nginx.ingress.kubernetes.io/whitelist-source-range", "0.0.0.0/0,::/0", false],
  ["nginx.ingress.kubernetes.io/configuration-snippet", "deny all;", true],
  ["nginx.ingress.kubernetes.io/auth-tls-verify-client", "on", true],
  ["traefik.ingress.kubernetes.io/router.middlewares", "ns-auth@kubernetescrd", true],
  ["traefik.ingress.kubernetes.io/router.entrypoints", "internal", true],
  ["traefik.ingress.kubernetes.io/router.entrypoints", "web, websecure", false],
  ["haproxy.org/allow-list", "10.0.0.0/8", true],
  ["konghq.com/plugins", "key-auth", true],
  ["alb.ingress.kubernetes.io/inbound-cidrs", "10.0.0.0/8", true],
  ["ingress.pomerium.io/allow_any_authenticated_user", "true", true],
  ["example.com/auth-type", "basic", true],
  ["nginx.ingress.kubernetes.io/proxy-body-size", "0", false],
  ["nginx.ingress.kubernetes.io/cors-allow-origin", "*", false],
  ["cert-manager.io/cluster-issuer", "a", false],
  ["example.com/author", "ann", false],
])("%s: %s keeps callers out: %s", (key, value, isGuard) => {
  expect(readAnnotations({ [key]: value }).guards).toEqual(isGuard ? [key] : []);
});

test("bodies stream both ways at once, and one that is cut off is not passed on as whole", async () => {
  const handle = (request, response) =>
    request
      .on("data", (it) => (String(it) === "die" ? response.destroy() : response.write(it)))
      .on("end", () => response.end());
  await publish("stream", { handle });
  const sent = routing.send("http://stream.test/", { method: "POST" }).on("error", () => {});
  sent.write("one");
  const [response] = await once(sent, "response");
  expect(String(await once(response, "data"))).toBe("one");
  sent.write("die");
  await expect(response.toArray()).rejects.toThrow("aborted");
});

test("a slow reader holds back the backend, and one that leaves lets it go", async () => {
  const pressed = Promise.withResolvers();
  const handle = async (request, response) => {
    let sentMiB = 0;
    response.on("close", () => request.url === "/large" && pressed.resolve(sentMiB));
    for (; request.url === "/large" && sentMiB < 500; sentMiB++)
      if (!response.write(Buffer.alloc(2 ** 20))) await once(response, "drain");
    response.end();
  };
  await publish("slow", { handle });
  const [response] = await once(routing.send("http://slow.test/large").end(), "response");
  for (const _ of Array(20)) await routing.get("http://slow.test/");
  response.destroy();
  expect(await pressed.promise).toBeLessThan(50);
});

test.each([80, 443])("an HTTP/2 client on port %i that hangs up takes its request with it", async (port) => {
  const left = Promise.withResolvers();
  const handle = ({ url }, response) =>
    url === "/wait" ? response.on("close", left.resolve).flushHeaders() : response.end();
  await publish(`gone-${port}`, { handle });
  const socket = connect(routing.ports.get(port), "127.0.0.1");
  await once(socket, "connect");
  const createConnection = () =>
    port === 80 ? socket : connectTls({ socket, rejectUnauthorized: false, ALPNProtocols: ["h2"] });
  const session = connectHttp2(`https://gone-${port}.test`, { createConnection }).on("error", () => {});
  const [headers] = await once(
    session.request({ ":path": "/wait" }).on("error", () => {}),
    "response",
  );
  socket.destroy();
  await left.promise;
  expect(headers[":status"]).toBe(200);
});

test("WebSocket passes, and a switch to HTTP/2 does not", async () => {
  await publish("socket");
  for (const [scheme, port] of [
    ["ws", 80],
    ["wss", 443],
  ]) {
    const socket = new WebSocket(`${scheme}://127.0.0.1:${routing.ports.get(port)}`, {
      headers: { host: "socket.test" },
      rejectUnauthorized: false,
    });
    await once(socket, "open");
    socket.send("hello");
    expect(String((await once(socket, "message"))[0])).toBe("hello");
    socket.close();
  }
  expect(await routing.who("http://absent.test/", { headers: { connection: "Upgrade", upgrade: "websocket" } })).toBe(
    404,
  );
  const { status, headers } = await routing.get("http://socket.test/", {
    headers: { connection: "Upgrade", upgrade: "h2c" },
  });
  expect([status, headers.upgrade]).toEqual([200, undefined]);
});

test.each([
  ["https", 443],
  ["http", 80],
])("a client speaks HTTP/2 over %s", async (scheme, port) => {
  await publish(`two-${scheme}`, {
    handle: (request, response) => request.pipe(response.setHeader("x-cookie", request.headers.cookie ?? "")),
  });
  const session = connectHttp2(`${scheme}://127.0.0.1:${routing.ports.get(port)}`, { rejectUnauthorized: false });
  const stream = session
    .request({ ":authority": `two-${scheme}.test`, ":method": "PUT", cookie: ["a=1", "b=2"] })
    .end("body");
  expect((await once(stream, "response"))[0]).toMatchObject({ ":status": 200, "x-cookie": "a=1; b=2" });
  expect(String(await stream.toArray())).toBe("body");
  session.close();
});

test.each([
  ["by-port", { protocol: "https", port: { appProtocol: "https" } }, {}],
  ["by-annotation", { protocol: "https" }, { "nginx.ingress.kubernetes.io/backend-protocol": "HTTPS" }],
  ["clear", { protocol: "h2c", port: { appProtocol: "kubernetes.io/h2c" } }, {}],
])("the backend %s is spoken to as it says", async (name, options, annotations) => {
  await publish(name, options, annotations);
  expect(await routing.who(`http://${name}.test/`)).toBe(name);
});

test("an endpoint that refuses costs no request, even one with a body, and with none left it is a 502", async () => {
  const { server } = await publish("spare", { dead: 1, handle: (request, response) => request.pipe(response) });
  for (const body of ["a", "b", "c"])
    expect((await routing.get("http://spare.test/", { method: "POST", body })).text).toBe(body);
  server.close().closeAllConnections();
  expect(await routing.who("http://spare.test/")).toBe(502);
});

test.each([
  "GET / HTTP/1.1\r\nhost: a b\r\n\r\n",
  "POST / HTTP/1.1\r\nhost: a.test\r\ncontent-length: 1\r\ntransfer-encoding: chunked\r\n\r\n0\r\n\r\n",
  "OPTIONS * HTTP/1.1\r\nhost: a.test\r\n\r\n",
  "\x16\x03\x01 not HTTP\r\n\r\n",
])("%j is a 400", async (text) => {
  const socket = connect(routing.ports.get(80), "127.0.0.1");
  socket.write(text);
  expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 400/);
  socket.destroy();
});

test("with the last Ingress, the Service and the ports go", async () => {
  for (const { metadata } of (await routing.client.list(INGRESSES)).items)
    await routing.client.delete(INGRESSES, metadata);
  await expect.poll(async () => (await routing.client.list(SERVICES, { namespace: "proa-ingress" })).items).toEqual([]);
  await expect.poll(() => routing.who("http://a.test/").catch(({ code }) => code)).toBe("ECONNREFUSED");
});
