import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { json, text } from "node:stream/consumers";

// An aggregated API server of gadgets, for any group. As those built on upstream's library do, it learns from the
// cluster whose word to take for a user's name, and asks the cluster what that user may do.

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

async function askCluster(method, path, body) {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const headers = { authorization: `Bearer ${readFileSync(`${ACCOUNT}/token`)}`, "content-type": "application/json" };
  const call = request({ host, port, method, path, headers, ca: readFileSync(`${ACCOUNT}/ca.crt`) });
  const [response] = await once(call.end(JSON.stringify(body)), "response");
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${await text(response)}`);
  return await json(response);
}

const { data } = await askCluster(
  "GET",
  "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication",
);
const setting = (name) => JSON.parse(data[`requestheader-${name}`]);
const gadgets = new Map();
const failure = (code, reason) => [code, { apiVersion: "v1", kind: "Status", status: "Failure", reason, code }];

function identify({ socket, headersDistinct }) {
  const proxies = setting("allowed-names");
  if (!socket.authorized || (proxies.length > 0 && !proxies.includes(socket.getPeerCertificate().subject.CN)))
    return {};
  const valuesOf = (name) => setting(name).flatMap((header) => headersDistinct[header.toLowerCase()] ?? []);
  return { user: valuesOf("username-headers")[0], groups: valuesOf("group-headers") };
}

async function serve(call) {
  const body = await text(call);
  const { user, groups } = identify(call);
  if (user === undefined) return failure(401, "Unauthorized");
  const [root, group, version, ...rest] = call.url.split("?")[0].slice(1).split("/");
  if (root !== "apis" || version === undefined) return failure(404, "NotFound");
  const apiVersion = `${group}/${version}`;
  if (rest.length === 0) {
    const verbs = ["create", "delete", "get", "list"];
    const resources = [{ name: "gadgets", singularName: "gadget", namespaced: true, kind: "Gadget", verbs }];
    return [200, { apiVersion: "v1", kind: "APIResourceList", groupVersion: apiVersion, resources }];
  }

  const [, namespace, resource, name] = rest;
  const verb = (name ? { GET: "get", DELETE: "delete" } : { GET: "list", POST: "create" })[call.method];
  if (verb === undefined) return failure(405, "MethodNotAllowed");
  const spec = { user, groups, resourceAttributes: { verb, group, version, namespace, resource, name } };
  const { status } = await askCluster("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
  if (!status.allowed) return failure(403, "Forbidden");

  if (verb === "list") {
    const items = [...gadgets.values()].filter(({ metadata }) => metadata.namespace === namespace);
    return [200, { apiVersion, kind: "GadgetList", metadata: {}, items }];
  }
  if (verb === "create") {
    const gadget = { ...JSON.parse(body), status: { creator: user } };
    gadgets.set(`${namespace}/${gadget.metadata.name}`, gadget);
    return [201, gadget];
  }
  const found = gadgets.get(`${namespace}/${name}`);
  if (verb === "delete") gadgets.delete(`${namespace}/${name}`);
  return found ? [200, found] : failure(404, "NotFound");
}

const own = { cert: readFileSync("/tls/tls.crt"), key: readFileSync("/tls/tls.key") };
const trust = { ca: data["requestheader-client-ca-file"], requestCert: true, rejectUnauthorized: false };
createServer({ ...own, ...trust }, async (call, answer) => {
  const [code, document] = await serve(call).catch((error) => failure(500, error.message));
  answer.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(document));
}).listen(Number(process.argv[1]));
