import { createPublicKey } from "node:crypto";
import { expect } from "vitest";
import { JOIN_PATH, NODE_KEYS, NODE_PASSWORD_HEADER, TUNNEL_PATH } from "../../../internal/join/protocol.ts";
import { generateKey } from "../../../internal/pki/credential.ts";
import { signingRequest } from "../../differential/access/signing-request.ts";
import type { Target } from "../engine/fuzz.ts";
import { BYTES, TEXT } from "../engine/text.ts";
import { JSON_TEXT, YAML_TEXT } from "../engine/tree.ts";
import { ACCEPTS, FIELDS, JSON_PATCH, POD, SELECTORS, STRATEGIC_PATCH } from "../samples.ts";
import { type Caller, JOIN_PASSWORD, sendable } from "./caller.ts";

// No Node, Service or webhook is ever stored here, and the pod has no address: no path can lead to a call elsewhere.

const CORE = "/api/v1/namespaces/default";
const WEB = `${CORE}/pods/web`;
const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
// Below the limit on a request's line and headers, even when escaped.
const IN_HEAD = { mutator: TEXT, longest: 2048, share: 0.1 };

const SPEC = {
  size: { type: "integer", minimum: 0, default: 1, "x-kubernetes-validations": [{ rule: "self % 7 != 6" }] },
  since: { type: "string", format: "date-time" },
  name: { type: "string", pattern: "^[a-z]+$" },
  port: { "x-kubernetes-int-or-string": true },
  labels: { type: "object", additionalProperties: { type: "string" } },
  free: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  inner: { type: "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true },
  parts: {
    type: "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["id"],
    items: { type: "object", required: ["id"], properties: { id: { type: "string" } } },
  },
};
const DEFINITION = {
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "widgets", kind: "Widget" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties: SPEC } } } },
        subresources: { scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } },
      },
    ],
  },
};
const widget = (name) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name, labels: { a: "b" } },
  spec: {
    ...{ size: 2, since: "2025-01-02T03:04:05Z", name: "a", port: 80, labels: { a: "b" }, parts: [{ id: "a" }] },
    ...{ free: { a: [1] }, inner: { apiVersion: "v1", kind: "Pod", metadata: { name: "a" } } },
  },
});

const PATHS = [
  ...[WEB, `${WEB}/status`, "/api/v1/watch/namespaces/default/pods/web", `${WIDGETS}/a/scale`, "/apis/apps/v1"],
  ...["/version", "/readyz/ping?verbose&exclude=a", "/openapi/v3/apis/policy/v1", "/openid/v1/jwks", "/cacerts"],
  `${CORE}/pods?limit=1&timeoutSeconds=5&labelSelector=${SELECTORS[1]}&pretty=true&timeout=32s`,
  `${WIDGETS}?fieldSelector=metadata.name!=b&resourceVersion=0&resourceVersionMatch=NotOlderThan`,
  `${CORE}/pods?watch=1&allowWatchBookmarks=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan`,
];
const STREAM_PATHS = [
  `${WEB}/log?container=main&tailLines=3&sinceSeconds=5&limitBytes=9`,
  `${WEB}/exec?command=a&stdout=1&tty=1`,
  `${WEB}/portforward?ports=80`,
  `${CORE}/pods/https:web:80/proxy/a?b`,
  `${CORE}/services/web:http/proxy/`,
  TUNNEL_PATH,
];
const HEADERS = {
  accept: ACCEPTS[0],
  "accept-encoding": "gzip, br;q=0.5",
  "content-type": "application/json; charset=utf-8",
  "user-agent": "kubectl/v1.34.0 (linux/amd64)",
  "audit-id": "a-1",
  "x-forwarded-for": "192.0.2.1, 2001:db8::1",
  "impersonate-user": "system:serviceaccount:default:a",
  "impersonate-group": "system:masters",
  "impersonate-uid": "1",
  "impersonate-extra-a%2fb": "c",
};

const headerValue = (text) => sendable(text, /[^ -~\x80-\xff]/gu);
const headersIn = (lines) =>
  Object.fromEntries(
    lines.split("\n").map((line) => {
      const [name, ...rest] = line.split(": ");
      return [sendable(name, /[^\w!#$%&'*+.^`|~-]/gu) || "a", headerValue(rest.join(": "))];
    }),
  );

/** What is the same for all kinds, and what belongs to no built-in kind. */
export async function requestTargets(caller: Caller): Promise<Target[]> {
  await caller.call("POST", `${CORE}/serviceaccounts`, { body: { metadata: { name: "default" } } });
  await caller.call("POST", `${CORE}/pods`, { body: POD });
  await caller.call("POST", DEFINITIONS, { body: DEFINITION });
  await expect.poll(() => caller.call("POST", WIDGETS, { body: widget("a") })).toBeTruthy();
  const tokenPath = `${CORE}/serviceaccounts/default/token`;
  const { status } = JSON.parse(await caller.call("POST", tokenPath, { body: { spec: {} } }));

  const body = (name, method, path, type, seed, mutator = type.endsWith("yaml") ? YAML_TEXT : JSON_TEXT) => ({
    name,
    mutator,
    seeds: [seed],
    run: (text) => caller.call(method, path, { body: text, headers: { "content-type": `application/${type}` } }),
    share: 0.15,
  });
  const dry = "?dryRun=All&fieldManager=a";
  const managedFields = [
    { manager: "b", operation: "Apply", apiVersion: "v1", fieldsType: "FieldsV1", fieldsV1: FIELDS },
  ];
  const deletion = { dryRun: ["All"], gracePeriodSeconds: 1, propagationPolicy: "Orphan", preconditions: {} };
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: "web" };
  return [
    {
      name: "paths and queries",
      ...IN_HEAD,
      seeds: PATHS,
      run: (path) => caller.call("GET", `/${path.slice(1)}`),
      share: 1,
    },
    {
      name: "the paths of streams",
      ...IN_HEAD,
      seeds: STREAM_PATHS,
      run: (path) => caller.call("GET", `/${path.slice(1)}`),
      areSeedsRefused: true,
      share: 0.3,
    },
    {
      name: "the queries of writes",
      ...IN_HEAD,
      seeds: ["fieldManager=a&fieldValidation=Strict&gracePeriodSeconds=1&propagationPolicy=Orphan&labelSelector=a"],
      async run(query) {
        await caller.call("PUT", `${WEB}/status?dryRun=All&${query}`, { body: POD });
        await caller.call("DELETE", `${CORE}/pods?dryRun=All&${query}`);
      },
    },
    {
      name: "headers",
      ...IN_HEAD,
      seeds: [
        Object.entries(HEADERS)
          .map((pair) => pair.join(": "))
          .join("\n"),
      ],
      run: (lines) => caller.call("PUT", `${WEB}/status?dryRun=All`, { body: POD, headers: headersIn(lines) }),
      share: 0.5,
    },
    ...["/apis", `${CORE}/pods`, WIDGETS].map((path) => ({
      name: `Accept on ${path}`,
      ...IN_HEAD,
      seeds: ACCEPTS,
      run: (accept) => caller.call("GET", path, { headers: { accept: headerValue(accept) } }),
    })),
    {
      name: "bearer tokens",
      ...IN_HEAD,
      seeds: [`Bearer ${status.token}`],
      run: (value) => caller.call("GET", "/api", { tls: {}, headers: { authorization: headerValue(value) } }),
    },
    {
      name: "a token's claims",
      mutator: JSON_TEXT,
      seeds: [JSON.parse(Buffer.from(status.token.split(".")[1], "base64url").toString())],
      run(claims) {
        const token = status.token.replace(/\..*\./, `.${Buffer.from(claims).toString("base64url")}.`);
        return caller.call("POST", "/apis/authentication.k8s.io/v1/tokenreviews", { body: { spec: { token } } });
      },
      share: 0.1,
    },
    body("JSON", "PUT", `${WEB}/status${dry}`, "json", { ...POD, metadata: { ...POD.metadata, managedFields } }),
    body("YAML", "PUT", `${WEB}/status${dry}`, "yaml", POD),
    body("JSON patches", "PATCH", WEB + dry, "json-patch+json", JSON_PATCH),
    body("strategic merge patches", "PATCH", `${WEB}/status${dry}`, "strategic-merge-patch+json", STRATEGIC_PATCH),
    body("a custom object", "POST", WIDGETS + dry, "json", widget("b")),
    body("a custom object, merged", "PATCH", `${WIDGETS}/a${dry}`, "merge-patch+json", widget("a")),
    body("a custom object, applied", "PATCH", `${WIDGETS}/a${dry}`, "apply-patch+yaml", widget("a")),
    body("a scale", "PATCH", `${WIDGETS}/a/scale${dry}`, "merge-patch+json", { spec: { replicas: 3 } }),
    body("a token request", "POST", tokenPath, "json", {
      spec: { audiences: ["a"], expirationSeconds: 600, boundObjectRef },
    }),
    await signingRequests(caller),
    ...joining(caller),
    // Last, as a mutation can take the dry run away.
    body("an eviction", "POST", `${WEB}/eviction${dry}`, "json", {
      ...{ apiVersion: "policy/v1", kind: "Eviction", metadata: { name: "web" } },
      deleteOptions: deletion,
    }),
    body("a deletion's options", "DELETE", `${WIDGETS}/a`, "json", deletion),
  ];
}

async function signingRequests(caller: Caller): Promise<Target> {
  const { spec } = await signingRequest("O=staff, CN=ann", "example.com/signer");
  const [head, der, tail] = atob(spec.request).match(/-----[^-\n]+-----|[^-]+/g);
  return {
    name: "a signing request's bytes",
    mutator: BYTES,
    seeds: [Buffer.from(der, "base64")],
    run(bytes) {
      const request = btoa(`${head}\n${bytes.toString("base64")}\n${tail}\n`);
      const body = { metadata: { name: "a" }, spec: { ...spec, request } };
      return caller.call("POST", "/apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All", { body });
    },
    share: 0.2,
  };
}

function joining(caller: Caller): Target[] {
  const key = createPublicKey(generateKey()).export({ type: "spki", format: "pem" });
  const publicKeys = Object.fromEntries(NODE_KEYS.map((name) => [name, key]));
  const request = { nodeName: "node.example", addresses: ["192.0.2.12", "2001:db8::2"], publicKeys };
  const lines = `authorization: Basic ${btoa(`node:${JOIN_PASSWORD}`)}\n${NODE_PASSWORD_HEADER}: ${"p".repeat(16)}`;
  const join = (body, headers) => caller.call("POST", JOIN_PATH, { body, tls: {}, headers: headersIn(headers) });
  return [
    { name: "a request to join", mutator: JSON_TEXT, seeds: [request], run: (body) => join(body, lines), share: 0.3 },
    { name: "the headers of a join", ...IN_HEAD, seeds: [lines], run: (headers) => join(request, headers) },
  ];
}
