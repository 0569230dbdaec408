import { Agent } from "node:https";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { CONFIG_MAPS, EVENTS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { openRequest } from "../support/raw-request.ts";
import { seededRandom } from "../support/seeded-random.ts";

/** Fills with a line for each event. */
async function watch({ url, certificates: { serverCa, admin } }, path) {
  const agent = new Agent({ ca: serverCa.certificate, cert: admin.certificate, key: admin.key });
  onTestFinished(() => agent.destroy());
  const seen = [];
  createInterface({ input: await openRequest({ url, agent }, "GET", path) })
    .on("error", () => {})
    .on("line", (line) => {
      const { type, object } = JSON.parse(line);
      seen.push(`${type} ${object.metadata.resourceVersion ?? object.code}`);
    });
  return seen;
}

const SERVICE_SPECS = {
  None: { clusterIP: "None" },
  "": { type: "ExternalName", externalName: "example.com" },
};
// The cache has a Service's previous version, and only the store an Event's.
const KINDS = [
  {
    resource: SERVICES,
    field: "spec.clusterIP",
    values: ["None", ""],
    objectOf: (_namespace, value) => ({ spec: SERVICE_SPECS[value] }),
  },
  {
    resource: EVENTS,
    field: "reason",
    values: ["On", "Off", ""],
    objectOf: (namespace, reason) => ({ involvedObject: { namespace }, reason }),
  },
];

test.for(KINDS)(
  "a narrow watch of $resource.plural sees each write that concerns it, whenever it starts",
  async (kind) => {
    const { resource, field, values, objectOf } = kind;
    await using server = await openTestApiServer();
    const random = seededRandom(1);
    const pick = (items) => items[Math.floor(random() * items.length)];
    const selections = {
      [`${resource.plural}?fieldSelector=metadata.name=a`]: ({ name }) => name === "a",
      [`namespaces/kube-public/${resource.plural}?`]: ({ namespace }) => namespace === "kube-public",
      [`${resource.plural}?fieldSelector=${field}=${values[0]}`]: ({ value }) => value === values[0],
      [`${resource.plural}?fieldSelector=${field}=`]: ({ value }) => value === "",
      [`${resource.plural}?fieldSelector=${field}!=${values[0]}`]: ({ value }) => value !== values[0],
    };
    const from = await server.store.currentRevision();
    const open = (path) =>
      watch(server, `/api/v1/${path}&watch=1&resourceVersion=${from}`).then((seen) => [path, seen]);
    const [watches, writes, objects] = [[], [], new Map()];
    for (let step = 0; step < 150; step++) {
      if (step % 70 === 0) watches.push(...Object.keys(selections).map(open));
      const key = { namespace: pick(["default", "kube-public"]), name: pick("ab") };
      const id = JSON.stringify(key);
      const before = objects.get(id);
      const value = pick(values);
      const wanted = { metadata: { ...key, labels: { step: `${step}` } }, ...objectOf(key.namespace, value) };
      const verb = before === undefined ? "create" : pick(["update", "update", "delete"]);
      await server.client[verb](resource, verb === "delete" ? key : wanted);
      objects.set(id, verb === "delete" ? undefined : { ...key, value });
      writes.push([before, objects.get(id), await server.store.currentRevision()]);
    }
    for (const [path, seen] of await Promise.all(watches)) {
      const expected = writes.flatMap(([before, after, revision]) => {
        const [was, is] = [before, after].map((object) => object !== undefined && selections[path](object));
        return was || is ? `${was ? (is ? "MODIFIED" : "DELETED") : "ADDED"} ${revision}` : [];
      });
      await expect.poll(() => seen).toEqual(expected);
    }
  },
);

test("a watch that no write has concerned outlasts the history", async () => {
  await using server = await openTestApiServer();
  const from = await server.store.currentRevision();
  const seen = await watch(server, `/api/v1/namespaces/kube-public/configmaps?watch=1&resourceVersion=${from}`);
  for (let round = 0; round < 12; round++) {
    const metadata = { namespace: "default", name: `large-${round}` };
    await server.client.create(CONFIG_MAPS, { metadata, data: { text: "".padEnd(1e6) } });
    await server.client.delete(CONFIG_MAPS, metadata);
  }
  const { metadata } = await server.client.create(CONFIG_MAPS, { metadata: { namespace: "kube-public", name: "a" } });
  await expect.poll(() => seen).toEqual([`ADDED ${metadata.resourceVersion}`]);
});
