import { once } from "node:events";
import { connect } from "node:http2";
import { beforeAll, describe, expect, test } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { CONFIG_MAPS, NAMESPACES } from "../../../internal/api/generated/core-v1.ts";
import * as kinds from "../../support/gateway-api.ts";
import { BACKEND_TLS, beforeFirst, NODE_ADDRESS, Routing } from "./setup.ts";

const { BACKEND_TLS_POLICIES, GATEWAY_CLASSES, GATEWAYS, GRPC_ROUTES, HTTP_ROUTES, REFERENCE_GRANTS } = kinds;
const routing = Routing.use();
const HTTP = { name: "http", protocol: "HTTP", port: 80 };
const to = (name, more = {}) => ({ name, port: 80, ...more });
const at = (value, type = "PathPrefix") => ({ path: { type, value } });
const verdicts = (conditions = []) =>
  Object.fromEntries(conditions.map(({ type, status, reason }) => [type, status === "True" || reason]));

beforeAll(async () => {
  for (const definition of kinds.gatewayDefinitions())
    await routing.client.create(CUSTOM_RESOURCE_DEFINITIONS, definition);
});

async function openGateway(listeners = [HTTP], backends = []) {
  const s = await routing.open();
  await s.untilCondition(GATEWAY_CLASSES, "proa", "Accepted", { status: "True" });
  for (const name of backends) await routing.backend(s, name);
  await s.create(GATEWAYS, "g", { spec: { gatewayClassName: "proa", listeners } });
  return s;
}

const addRoute = (s, name, rules, spec = {}, kind = HTTP_ROUTES) =>
  s.create(kind, name, { spec: { parentRefs: [{ name: "g" }], hostnames: [`${name}.test`], rules, ...spec } });
const routeVerdicts = (s, name, kind = HTTP_ROUTES) =>
  expect.poll(async () => verdicts((await s.get(kind, name)).status?.parents?.[0]?.conditions));
const listenerVerdicts = (s) =>
  expect.poll(async () =>
    ((await s.get(GATEWAYS, "g")).status?.listeners ?? []).map(({ conditions }) => verdicts(conditions)),
  );

describe("an HTTPRoute", () => {
  let s;
  const prefixed = (replacePrefixMatch) => ({ type: "ReplacePrefixMatch", replacePrefixMatch });
  const redirect = (path, requestRedirect) => ({
    matches: [at(path)],
    filters: [{ type: "RequestRedirect", requestRedirect }],
  });
  beforeFirst(async () => {
    s = await openGateway([HTTP, { ...HTTP, name: "other", port: 8080 }], ["a", "b", "c"]);
    await routing.backend(s, "silent", { handle() {} });
    await addRoute(s, "match", [
      { backendRefs: [to("a")] },
      {
        matches: [{ headers: [{ name: "X-Env", value: "b" }] }, { queryParams: [{ name: "env", value: "b" }] }],
        backendRefs: [to("b")],
      },
      {
        matches: [{ method: "POST" }, at("/v\\d+", "RegularExpression"), at("/exact", "Exact")],
        backendRefs: [to("c")],
      },
      { matches: [at("/split")], backendRefs: [to("a", { weight: 3 }), to("b"), to("c", { weight: 0 })] },
      { matches: [at("/slow")], backendRefs: [to("silent")], timeouts: { request: "50ms" } },
      { matches: [at("/none")] },
    ]);
    const changes = { set: [{ name: "X-Set", value: "new" }], add: [{ name: "x-add", value: "2" }], remove: ["X-Own"] };
    await addRoute(s, "filter", [
      redirect("/secure", { scheme: "https", statusCode: 301 }),
      redirect("/moved", { hostname: "new.test", path: prefixed("/") }),
      {
        matches: [at("/api")],
        backendRefs: [to("a")],
        filters: [
          { type: "URLRewrite", urlRewrite: { hostname: "inner.test", path: prefixed("/v2") } },
          { type: "RequestHeaderModifier", requestHeaderModifier: changes },
          { type: "ResponseHeaderModifier", responseHeaderModifier: changes },
        ],
      },
      {
        matches: [at("/guarded")],
        backendRefs: [to("a")],
        filters: [{ type: "ExtensionRef", extensionRef: { group: "x.test", kind: "Auth", name: "a" } }],
      },
    ]);
  });

  test("and its Gateway say that they are served", async () => {
    await routeVerdicts(s, "match").toEqual({ Accepted: true, ResolvedRefs: true });
    await s.untilCondition(GATEWAYS, "g", "Programmed", { status: "True", observedGeneration: 1 });
    await s.until(GATEWAYS, "g", {
      status: { addresses: [{ type: "IPAddress", value: NODE_ADDRESS }], listeners: [{ attachedRoutes: 2 }, {}] },
    });
  });

  test.each([
    ["/", {}, "a"],
    ["/", { headers: { "x-env": "b" } }, "b"],
    ["/?env=b", {}, "b"],
    ["/", { method: "POST", headers: { "x-env": "b" } }, "c"],
    ["/v12", {}, "c"],
    ["/v12/x", {}, "a"],
    ["/exact", { headers: { "x-env": "b" } }, "c"],
    ["/slow", {}, 504],
    ["/none", {}, 500],
  ])("sends %s with %j to %s", async (path, options, expected) => {
    await expect.poll(() => routing.who(`http://match.test${path}`, options)).toBe(expected);
  });

  test("shares requests by weight", async () => {
    const counts = { a: 0, b: 0 };
    for (const _ of Array(300)) counts[await routing.who("http://match.test/split")]++;
    // Six standard deviations.
    expect([counts.a + counts.b, Math.abs(counts.b - 75) < 45]).toEqual([300, true]);
  });

  test.each([
    ["filter.test:8080/secure/a?b", 301, "https://filter.test/secure/a?b"],
    ["filter.test:8080/moved/a", 302, "http://new.test:8080/a"],
    ["filter.test/moved", 302, "http://new.test/"],
  ])("redirects %s", async (url, status, location) => {
    await expect.poll(() => routing.get(`http://${url}`)).toMatchObject({ status, answered: { location } });
  });

  test("changes the path, the host and headers both ways", async () => {
    const answer = await routing.get("http://filter.test/api/x?y", {
      headers: { "x-set": "old", "x-add": "1", "x-own": "1" },
    });
    expect(answer).toMatchObject({
      url: "/v2/x?y",
      headers: { host: "inner.test", "x-set": "new", "x-add": "1,2" },
      answered: { "x-set": "new" },
    });
    expect([answer.headers["x-own"], answer.answered["x-own"]]).toEqual([undefined, undefined]);
  });

  test("serves no rule without a filter that it cannot apply", async () => {
    await routeVerdicts(s, "filter").toMatchObject({ Accepted: "UnsupportedValue" });
    expect(await routing.who("http://filter.test/guarded")).toBe(500);
  });
});

test("a route attaches only where a listener takes its namespace and its host name", async () => {
  const allowedRoutes = { namespaces: { from: "Selector", selector: { matchLabels: { shared: "yes" } } } };
  const owner = await openGateway([{ ...HTTP, hostname: "*.shared.test", allowedRoutes }]);
  const s = await routing.open();
  await routing.backend(s, "a");
  const parent = { name: "g", namespace: owner.namespace };
  await addRoute(s, "x.y.shared", [{ backendRefs: [to("a")] }], { parentRefs: [parent] });
  await routeVerdicts(s, "x.y.shared").toMatchObject({ Accepted: "NotAllowedByListeners" });
  await s.patch(NAMESPACES, s.namespace, { metadata: { labels: { shared: "yes" } } });
  await expect.poll(() => routing.who("http://x.y.shared.test/")).toBe("a");
  await addRoute(s, "elsewhere", [{}], { parentRefs: [parent] });
  await addRoute(s, "z.shared", [{}], { parentRefs: [{ ...parent, sectionName: "absent" }] });
  await routeVerdicts(s, "elsewhere").toMatchObject({ Accepted: "NoMatchingListenerHostname" });
  await routeVerdicts(s, "z.shared").toMatchObject({ Accepted: "NoMatchingParent" });
});

test("a Service or a Secret of another namespace needs a ReferenceGrant, for as long as it is used", async () => {
  const other = await routing.open();
  await routing.backend(other, "far");
  await routing.certificate(other, "tls", "far.test");
  const tls = { certificateRefs: [{ name: "tls", namespace: other.namespace }] };
  const s = await openGateway([HTTP, { name: "https", protocol: "HTTPS", port: 8443, tls }]);
  await addRoute(s, "far", [{ backendRefs: [to("far", { namespace: other.namespace })] }]);
  await routeVerdicts(s, "far").toEqual({ Accepted: true, ResolvedRefs: "RefNotPermitted" });
  await listenerVerdicts(s).toMatchObject([
    { Programmed: true },
    { ResolvedRefs: "RefNotPermitted", Programmed: "Invalid" },
  ]);
  const from = ["HTTPRoute", "Gateway"].map((kind) => ({ group: GATEWAYS.group, kind, namespace: s.namespace }));
  await other.create(REFERENCE_GRANTS, "g", {
    spec: {
      from,
      to: [
        { group: "", kind: "Service" },
        { group: "", kind: "Secret", name: "tls" },
      ],
    },
  });
  await expect
    .poll(() => routing.get("https://far.test:8443/"))
    .toMatchObject({ name: "far", names: expect.stringContaining("far.test") });
  await other.delete(REFERENCE_GRANTS, "g");
  await expect.poll(() => routing.who("http://far.test/")).toBe(500);
});

test("a listener that cannot be had says why, and costs the others nothing", async () => {
  const tls = { certificateRefs: [{ name: "tls" }] };
  const s = await openGateway([
    { ...HTTP, port: 6443 },
    { name: "tcp", protocol: "TCP", port: 5000 },
    { ...HTTP, name: "first", port: 8080 },
    { name: "https", protocol: "HTTPS", port: 8080, tls },
    { ...HTTP, name: "kinds", allowedRoutes: { kinds: [{ kind: "TCPRoute" }] } },
  ]);
  await routing.certificate(s, "tls", "a.test");
  await listenerVerdicts(s).toMatchObject([
    { Accepted: "PortUnavailable" },
    { Accepted: "UnsupportedProtocol" },
    { Accepted: true },
    { Accepted: "ProtocolConflict", Conflicted: true },
    { Accepted: true, ResolvedRefs: "InvalidRouteKinds" },
  ]);
  await s.untilCondition(GATEWAYS, "g", "Programmed", { status: "True" });
});

test("a BackendTLSPolicy has the backend's certificate checked", async () => {
  const s = await openGateway();
  await routing.backend(s, "secure", { protocol: "https" });
  await addRoute(s, "secure", [{ backendRefs: [to("secure")] }]);
  const validation = { hostname: "backend.test", caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }] };
  await s.create(BACKEND_TLS_POLICIES, "p", {
    spec: { targetRefs: [{ group: "", kind: "Service", name: "secure" }], validation },
  });
  await expect.poll(() => routing.who("http://secure.test/")).toBe(500);
  await s.create(CONFIG_MAPS, "ca", { data: { "ca.crt": BACKEND_TLS.clientCa } });
  await expect.poll(() => routing.who("http://secure.test/")).toBe("secure");
  await expect
    .poll(async () => verdicts((await s.get(BACKEND_TLS_POLICIES, "p")).status?.ancestors[0].conditions))
    .toMatchObject({ Accepted: true });
  await s.patch(BACKEND_TLS_POLICIES, "p", { spec: { validation: { hostname: "other.test" } } });
  await expect.poll(() => routing.who("http://secure.test/")).toBe(502);
});

test("a GRPCRoute streams both ways, with trailers, and with a failure that has none", async () => {
  const s = await openGateway();
  const handle = (request, response) => {
    if (request.url.endsWith("/Fail"))
      return response.stream.respond({ ":status": 200, "grpc-status": "7" }, { endStream: true });
    response.addTrailers({ "grpc-status": "0", "x-te": request.headers.te });
    request.pipe(response);
  };
  await routing.backend(s, "echo", { protocol: "h2c", handle });
  await addRoute(
    s,
    "grpc",
    [{ matches: [{ method: { service: "test.Echo" } }], backendRefs: [to("echo")] }],
    {},
    GRPC_ROUTES,
  );
  await routeVerdicts(s, "grpc", GRPC_ROUTES).toEqual({ Accepted: true, ResolvedRefs: true });
  const session = connect(`http://127.0.0.1:${routing.ports.get(80)}`);
  const call = (path) =>
    session.request({
      ":authority": "grpc.test",
      ":method": "POST",
      ":path": path,
      "content-type": "application/grpc",
      te: "trailers",
    });
  const outcomeOf = async (path) => {
    const [headers, flags] = await once(call(path).end().resume(), "response");
    return [headers["grpc-status"], flags & 1];
  };
  await expect.poll(() => outcomeOf("/test.Echo/Fail")).toEqual(["7", 1]);
  const stream = call("/test.Echo/Chat");
  for (const message of ["one", "two"]) {
    stream.write(message);
    expect(String((await once(stream, "data"))[0])).toBe(message);
  }
  expect((await once(stream.end(), "trailers"))[0]).toMatchObject({ "grpc-status": "0", "x-te": "trailers" });
  expect((await once(call("/test.Other/Chat").end().resume(), "trailers"))[0]["grpc-status"]).toBe("12");
  session.close();
});
