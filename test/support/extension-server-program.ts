import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";

/**
 * A conversion webhook at `/convert`, and an aggregated API server for any group. One that starts with `silent.`
 * never answers. Run it as `node extension-server-program.ts PORT CREDENTIAL_AS_JSON`.
 */
export async function serveExtensions(port: number, { certificate, key }) {
  const state = { gadgets: new Map(), groups: new Set(), down: new Set(), isModern: false };
  const options = { cert: certificate, key, requestCert: true, rejectUnauthorized: false };
  const server = createServer(options, async (request, response) => {
    const url = new URL(request.url, "https://extension");
    const body = await text(request);
    const answer = url.pathname === "/convert" ? [200, convert(JSON.parse(body))] : route(state, request, url, body);
    if (answer === "silence") return;
    const [code, document, headers] = answer;
    response.writeHead(code, { "content-type": "application/json", ...headers });
    const line = `${JSON.stringify(document)}\n`;
    if (url.searchParams.has("watch")) response.write(line);
    else response.end(line);
  });
  server.on("upgrade", (request, socket) => {
    socket.on("error", () => {});
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${request.headers.upgrade}\r\n\r\n`,
    );
    socket.on("data", (data) => socket.write(`${request.headers["x-remote-user"]} said ${data}`));
    socket.on("end", () => socket.end());
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return server;
}

/** What the label `fault` on an object does to the review that holds it. */
const FAULTS = {
  refusal: ({ response }) => Object.assign(response, { result: { status: "Failure", message: "cannot do that" } }),
  "no-result": ({ response }) => delete response.result,
  "no-response": (review) => delete review.response,
  "other-uid": ({ response }) => Object.assign(response, { uid: "other" }),
  "other-review": (review) => Object.assign(review, { kind: "Other" }),
  "too-few": ({ response }) => response.convertedObjects.pop(),
  "too-many": ({ response }, object) => response.convertedObjects.push(object),
  "other-version": (_, object) => Object.assign(object, { apiVersion: "other/v1" }),
  "other-kind": (_, object) => Object.assign(object, { kind: "Other" }),
  "other-name": (_, object) => Object.assign(object.metadata, { name: "other" }),
  "other-namespace": (_, object) => Object.assign(object.metadata, { namespace: "other" }),
  "no-metadata": (_, object) => delete object.metadata,
  "bad-label": (_, object) => Object.assign(object.metadata.labels, { "a b": "c" }),
  "numeric-label": (_, object) => Object.assign(object.metadata.labels, { a: 1 }),
  "new-label": (_, object) => Object.assign(object.metadata.labels, { a: "b" }),
  "new-annotation": (_, object) => Object.assign(object.metadata, { annotations: { a: "b" } }),
  "new-finalizer": (_, object) => Object.assign(object.metadata, { finalizers: ["a/b"], generation: 7 }),
  "unknown-field": (_, object) => Object.assign(object.spec, { unknown: 1 }),
};
export const CONVERSION_FAULTS = Object.keys(FAULTS);

/** `v1` has `spec.hostPort`, and `v2` has `spec.host` and `spec.port`. */
function convert({ apiVersion, kind, request: { uid, desiredAPIVersion, objects } }) {
  const convertedObjects = objects.map((object) => {
    const { hostPort, ...rest } = object.spec ?? {};
    const [host = rest.host, port = rest.port] = hostPort?.split(":") ?? [];
    const joined = host === undefined && port === undefined ? undefined : `${host ?? ""}:${port ?? ""}`;
    const parts = desiredAPIVersion.endsWith("/v1")
      ? { host: undefined, port: undefined, hostPort: joined }
      : { host: host || undefined, port: port || undefined };
    return { ...object, apiVersion: desiredAPIVersion, spec: object.spec && { ...rest, ...parts } };
  });
  const review = { apiVersion, kind, response: { uid, result: { status: "Success" }, convertedObjects } };
  for (const object of [...convertedObjects]) FAULTS[object.metadata?.labels?.fault]?.(review, object);
  return review;
}

const NOT_FOUND = [404, { kind: "Status", apiVersion: "v1", status: "Failure", reason: "NotFound", code: 404 }];
const VERBS = ["create", "delete", "get", "list", "watch"];

function route(state, request, url, body) {
  const { gadgets, groups, down } = state;
  const [root, group = "", version, ...rest] = url.pathname.slice(1).split("/");
  if (root === "down") {
    down[request.method === "PUT" ? "add" : "delete"](group);
    return [200, {}];
  }
  if (root === "groups") {
    groups.add(group);
    state.isModern = version === "modern";
    return [200, {}];
  }
  if (root === "openapi") return openApi([...groups], url.pathname);
  if (root !== "apis" || (group === "" && !state.isModern)) return NOT_FOUND;
  if (group === "")
    return [200, aggregatedDiscovery([...groups]), { "content-type": request.headers.accept.split(",")[0] }];
  groups.add(group);
  if (group.startsWith("silent.")) return "silence";
  if (down.has(group)) return [500, {}];
  if (rest.length === 0) return [200, resourceList(`${group}/${version}`)];
  if (rest.includes("redirects")) return [302, {}, { location: "/elsewhere" }];
  if (rest.includes("echoes"))
    return [Number(url.searchParams.get("code") ?? 200), echo(request, body), { warning: '299 - "a: b"' }];
  return serveGadgets(gadgets, request.method, url, { apiVersion: `${group}/${version}`, rest, body });
}

function echo({ method, url, headersDistinct, socket }, body) {
  const shown = Object.entries(headersDistinct).filter(([name]) =>
    /^(?:x-remote-(?!uid|extra-authentication)|x-own|authorization|impersonate)/.test(name),
  );
  const isVouchedFor = /proxy/.test(socket.getPeerCertificate().subject?.CN ?? "");
  return { method, url, body, headers: Object.fromEntries(shown), isVouchedFor, serverName: socket.servername };
}

function serveGadgets(gadgets, method, url, { apiVersion, rest, body }) {
  const [namespace, plural, name] = rest[0] === "namespaces" ? rest.slice(1) : [undefined, ...rest];
  if (plural !== "gadgets") return NOT_FOUND;
  const keyOf = (it) => `${apiVersion}/${namespace}/${it}`;
  if (url.searchParams.has("watch")) {
    return [200, { type: "BOOKMARK", object: { apiVersion, kind: "Gadget", metadata: { resourceVersion: "1" } } }];
  }
  if (method === "POST") {
    const given = JSON.parse(body);
    const metadata = { ...given.metadata, namespace, uid: keyOf(given.metadata.name), resourceVersion: "1" };
    gadgets.set(metadata.uid, { apiVersion, kind: "Gadget", metadata });
    return [201, gadgets.get(metadata.uid)];
  }
  if (name === undefined) {
    const isListed = (it) =>
      it.apiVersion === apiVersion && (namespace ?? it.metadata.namespace) === it.metadata.namespace;
    return [
      200,
      {
        apiVersion,
        kind: "GadgetList",
        metadata: { resourceVersion: "1" },
        items: [...gadgets.values()].filter(isListed),
      },
    ];
  }
  const found = gadgets.get(keyOf(name));
  if (method === "DELETE") gadgets.delete(keyOf(name));
  return found === undefined ? NOT_FOUND : [200, found];
}

function resourceList(groupVersion) {
  const resources = [
    { name: "gadgets", singularName: "gadget", namespaced: true, kind: "Gadget", verbs: VERBS, shortNames: ["gd"] },
    { name: "gadgets/scale", namespaced: true, group: "autoscaling", version: "v1", kind: "Scale", verbs: ["get"] },
    { name: "pods/load", namespaced: true, kind: "Load", verbs: ["get"] },
  ];
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
}

function aggregatedDiscovery(groups) {
  const items = groups.map((group) => {
    const responseKind = { group, version: "v1", kind: "Gadget" };
    const resources = [
      { resource: "gadgets", responseKind, scope: "Namespaced", singularResource: "one", verbs: VERBS },
    ];
    return { metadata: { name: group }, versions: [{ version: "v1", resources, freshness: "Current" }] };
  });
  return { kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", metadata: {}, items };
}

function openApi(groups, path) {
  const info = { title: "gadgets", version: "1" };
  if (path === "/openapi/v3") {
    const entries = groups.map((it) => [`apis/${it}/v1`, { serverRelativeURL: `/openapi/v3/apis/${it}/v1?hash=AB` }]);
    return [200, { paths: Object.fromEntries(entries) }];
  }
  if (path !== "/openapi/v2")
    return [200, { openapi: "3.0.0", info, paths: {}, components: { schemas: { Gadget: { type: "object" } } } }];
  const get = {
    operationId: "listGadgets",
    responses: { 200: { description: "OK", schema: { $ref: "#/definitions/test.Gadget" } } },
  };
  const item = { get, parameters: [{ $ref: "#/parameters/pretty" }] };
  const definitions = {
    "test.Gadget": { type: "object", properties: { part: { $ref: "#/definitions/test.Part" } } },
    "test.Part": { type: "string" },
  };
  const paths = Object.fromEntries(
    [...groups.map((it) => `/apis/${it}/v1/gadgets`), "/api/v1/pods"].map((it) => [it, item]),
  );
  return [
    200,
    {
      swagger: "2.0",
      info,
      paths,
      definitions,
      parameters: { pretty: { name: "pretty", in: "query", type: "string" } },
    },
  ];
}

if (import.meta.main) await serveExtensions(Number(process.argv[2]), JSON.parse(process.argv[3]));
