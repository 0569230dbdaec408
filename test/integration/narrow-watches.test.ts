import { Agent } from "node:https";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { CONFIG_MAPS, EVENTS } from "../../internal/api/generated/core-v1.ts";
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

test("a watch by name, namespace or field sees each write that concerns it, whenever it starts", async () => {
  await using server = await openTestApiServer();
  const random = seededRandom(1);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const selections = {
    "events?fieldSelector=metadata.name=a": ({ metadata }) => metadata.name === "a",
    "namespaces/kube-public/events?": ({ metadata }) => metadata.namespace === "kube-public",
    "events?fieldSelector=reason=On": ({ reason }) => reason === "On",
    "events?fieldSelector=reason=": ({ reason }) => !reason,
    "events?fieldSelector=reason!=On": ({ reason }) => reason !== "On",
  };
  const from = await server.store.currentRevision();
  const open = (path) => watch(server, `/api/v1/${path}&watch=1&resourceVersion=${from}`).then((seen) => [path, seen]);
  const [watches, writes, objects] = [[], [], new Map()];
  for (let step = 0; step < 150; step++) {
    if (step % 70 === 0) watches.push(...Object.keys(selections).map(open));
    const metadata = { namespace: pick(["default", "kube-public"]), name: pick("ab") };
    const key = JSON.stringify(metadata);
    const before = objects.get(key);
    const involvedObject = { namespace: metadata.namespace };
    const wanted = { metadata, involvedObject, reason: pick(["On", "Off", ""]), message: `${step}` };
    const verb = before === undefined ? "create" : pick(["update", "update", "delete"]);
    await server.client[verb](EVENTS, verb === "delete" ? metadata : wanted);
    objects.set(key, verb === "delete" ? undefined : wanted);
    writes.push([before, objects.get(key), await server.store.currentRevision()]);
  }
  for (const [path, seen] of await Promise.all(watches)) {
    const expected = writes.flatMap(([before, after, revision]) => {
      const [was, is] = [before, after].map((object) => object !== undefined && selections[path](object));
      return was || is ? `${was ? (is ? "MODIFIED" : "DELETED") : "ADDED"} ${revision}` : [];
    });
    await expect.poll(() => seen).toEqual(expected);
  }
});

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
