import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { PATCH_MEDIA_TYPES } from "../../internal/client/transport.ts";
import { openTestApiServer } from "../support/api-server.ts";

/** Of processor time, which a busy machine does not stretch. Quadratic work on these inputs takes minutes. */
const QUICK_MS = 8000;
const MAPS = "/api/v1/namespaces/default/configmaps";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const RBAC = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";

let api;
let objects = 0;
beforeAll(async () => {
  api = await openTestApiServer();
});
afterEach(() => {
  expect(api.logLines.filter((line) => /error/i.test(line))).toEqual([]);
  expect(Object.keys(Object.prototype)).toEqual([]);
});
afterAll(() => api[Symbol.asyncDispose]());

const many = (count, itemOf) => Array.from({ length: count }, (_, index) => itemOf(index));
const keyed = (count, value) => Object.fromEntries(many(count, (index) => [`k${index}`, value]));
const nested = (depth) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`;
const withContainers = (containers, more?) => ({ spec: { template: { spec: { containers, ...more } } } });
const variables = (count) => many(count, (index) => ({ name: `V${index}` }));
const asMap = (rest) => ({ apiVersion: "v1", kind: "ConfigMap", ...rest });

async function quickly(method, path, options) {
  const before = process.cpuUsage();
  const answer = await api.request(method, path, options);
  expect(process.cpuUsage(before).user / 1000).toBeLessThan(QUICK_MS);
  return answer;
}

async function create(collection, object = {}) {
  const name = `object-${++objects}`;
  const { status, text } = await quickly("POST", collection, {
    body: { ...object, metadata: { name, ...object.metadata } },
  });
  expect(status, text.slice(0, 300)).toBe(201);
  return name;
}

function patch(path, type, body, query = "") {
  return quickly("PATCH", `${path}?fieldManager=hostile${query}`, {
    body,
    headers: { "content-type": PATCH_MEDIA_TYPES[type] },
  });
}

function createDeployment(env = []) {
  const labels = { a: "b" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "a", image: "a", env }] } };
  return create(DEPLOYMENTS, { spec: { selector: { matchLabels: labels }, template } });
}

describe("a patch", () => {
  const stacked = many(3000, () => [
    { op: "add", path: "/b", value: {} },
    { op: "move", from: "/data", path: "/b/a" },
    { op: "move", from: "/b", path: "/data" },
  ]).flat();
  const shifting = [
    { op: "add", path: "/a", value: many(90_000, () => 0) },
    ...many(9000, () => ({ op: "remove", path: "/a/0" })),
  ];
  test.for([
    ...["merge", "strategic", "apply"].map((type) => [`nested 100,000 deep (${type})`, type, nested(100_000), 400]),
    ["nested as deep as may be", "strategic", nested(490), 200],
    ["that nests by moves", "json", stacked, 422],
    [
      "that doubles by copies",
      "json",
      many(100, (index) => ({ op: "copy", from: "/data", path: `/data/${index}` })),
      422,
    ],
    ["that shifts a long list again and again", "json", shifting, 413],
    ["with a path of a million steps", "json", [{ op: "remove", path: "/".repeat(1_000_000) }], 422],
    ["through __proto__", "json", [{ op: "add", path: "/__proto__/a", value: 1 }], 422],
    ["through constructor", "json", [{ op: "add", path: "/constructor/prototype/a", value: 1 }], 422],
    ["with __proto__ as a field", "merge", '{"__proto__":{"a":1},"metadata":{"__proto__":{"a":1}}}', 200],
    [
      "with directives about __proto__",
      "strategic",
      '{"$deleteFromPrimitiveList/__proto__":[1],"__proto__":{"$patch":"replace","a":1}}',
      200,
    ],
    ["that applies __proto__ as a field", "apply", '{"apiVersion":"v1","kind":"ConfigMap","__proto__":{"a":1}}', 400],
  ])("%s", async ([, type, body, code]) => {
    const name = await create(MAPS, { data: { a: "x".repeat(100) } });
    const { status, text } = await patch(`${MAPS}/${name}`, type, body);
    expect(status, text.slice(0, 300)).toBe(code);
  });

  test.for(["json", "merge", "strategic", "apply"])("sets, owns and removes __proto__ as a key (%s)", async (type) => {
    const name = await create(MAPS, { data: { a: "1" } });
    const send = async (operation, data) => {
      const merged = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"${name}"},"data":${data}}`;
      const body = type === "json" ? [{ ...operation, path: "/data/__proto__" }] : merged;
      return (await patch(`${MAPS}/${name}`, type, body)).text;
    };
    expect(await send({ op: "add", value: "2" }, '{"__proto__":"2"}')).toMatch(/"f:__proto__":\{\}.*"__proto__":"2"/);
    expect(await send({ op: "remove" }, type === "apply" ? "{}" : '{"__proto__":null}')).not.toContain("__proto__");
  });

  test("that names one large item many times is refused", async () => {
    const name = await createDeployment(variables(10_000));
    const body = withContainers(many(20_000, () => ({ name: "a", env: [{ name: "V1" }] })));
    expect((await patch(`${DEPLOYMENTS}/${name}`, "strategic", body)).status).toBe(400);
  });

  test.for(["strategic", "apply"])("reverses a list of 15,000 (%s)", async (type) => {
    const name = await createDeployment(variables(15_000));
    const env = variables(15_000).reverse();
    const change = type === "apply" ? { env } : { "$setElementOrder/env": env };
    const body = {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name },
      ...withContainers([{ name: "a", ...change }]),
    };
    const { json } = await patch(`${DEPLOYMENTS}/${name}`, type, body, "&dryRun=All");
    expect(json.spec.template.spec.containers[0].env).toEqual(env);
  });

  test("of many keys meets many managers", async () => {
    const entry = {
      operation: "Apply",
      apiVersion: "v1",
      fieldsType: "FieldsV1",
      fieldsV1: { "f:data": { "f:k1": {} } },
    };
    const name = await create(MAPS, { data: keyed(20_000, "") });
    const managedFields = many(5000, (index) => ({ ...entry, manager: `m${index}` }));
    expect((await patch(`${MAPS}/${name}`, "merge", { metadata: { managedFields } })).status).toBe(200);
    const applied = await patch(`${MAPS}/${name}`, "apply", asMap({ metadata: { name }, data: keyed(20_000, "1") }));
    expect(applied.json.details.causes).toHaveLength(5000);
    const removed = await patch(`${MAPS}/${name}`, "merge", { data: { ...keyed(20_000, null), k1: "1" } });
    expect(removed.json.metadata.managedFields).toHaveLength(1);
  });
});

describe("whoever may write roles", () => {
  const headers = { "impersonate-user": "ann" };
  const ruleFor = (resource) => ({ verbs: ["get"], apiGroups: [""], resources: [resource] });
  const bind = (name, subjects) => create(`${RBAC}/rolebindings`, { roleRef: { kind: "Role", name }, subjects });

  test("cannot stall the server with large roles and bindings", async () => {
    const rules = many(10_000, (index) => ruleFor(`things${index}`));
    const writing = { verbs: ["create"], apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles"] };
    await bind(
      await create(`${RBAC}/roles`, { rules: [...rules, writing] }),
      many(20_000, () => ({ kind: "User", name: "ann" })),
    );
    const write = (some) =>
      quickly("POST", `${RBAC}/roles?dryRun=All`, { body: { metadata: { name: "a" }, rules: some }, headers });
    expect((await write(rules)).json.message).toContain("too large to compare");
    expect((await write(rules.slice(0, 100))).status).toBe(201);
    expect((await quickly("GET", MAPS, { headers })).status).toBe(403);
  });
});
