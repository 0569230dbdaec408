import { expect, onTestFinished, test } from "vitest";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS, EVENTS, NAMESPACES, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { generateName } from "../../internal/api/names.ts";
import type { Client } from "../../internal/client/client.ts";
import { EventRecorder, referenceTo } from "../../internal/client/event-recorder.ts";
import { Informers } from "../../internal/client/informer.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { workloadOf } from "../support/scenario.ts";

/** What every form of the Client does. `nobody` has no rights. */
export function clientContract(clients: () => { client: Client; nobody: Client }): void {
  async function open() {
    const { client } = clients();
    const namespace = generateName("client-");
    await client.create(NAMESPACES, { metadata: { name: namespace } });
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const key = (name) => ({ namespace, name });
    const add = (name, labels = {}) =>
      client.create(CONFIG_MAPS, { metadata: { ...key(name), labels }, data: { n: "1" } });
    return { client, namespace, key, add, stop, deps: { client, clock: systemClock, log: silentLogger } };
  }
  const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

  test("what is written reads back frozen, and the caller's object is left alone", async () => {
    const { client, key } = await open();
    const draft = Object.freeze({ metadata: Object.freeze(key("a")), data: { n: "1" } });
    const created = await client.create(CONFIG_MAPS, draft);
    expect(created).toMatchObject({ kind: "ConfigMap", apiVersion: "v1", ...draft });
    expect(await client.get(CONFIG_MAPS, key("a"))).toEqual(created);
    expect([Object.isFrozen(created.data), Object.isFrozen(draft.data)]).toEqual([true, false]);
  });

  test("refusals are StatusErrors with upstream's reasons", async () => {
    const { client, key, add } = await open();
    const first = await add("a");
    await client.update(CONFIG_MAPS, { ...first, data: { n: "2" } });
    const calls = {
      NotFound: () => client.get(CONFIG_MAPS, key("absent")),
      AlreadyExists: () => add("a"),
      Invalid: () => add("Not valid"),
      Conflict: () => client.update(CONFIG_MAPS, first),
      BadRequest: () => client.list(CONFIG_MAPS, { labelSelector: "(" }),
      Forbidden: () => clients().nobody.get(CONFIG_MAPS, key("a")),
    };
    for (const [reason, call] of Object.entries(calls)) {
      await expect(call()).rejects.toMatchObject({ name: "StatusError", reason });
    }
  });

  test("lists select, page, and can leave out all but metadata", async () => {
    const { client, namespace, add } = await open();
    for (const name of ["a", "b", "c"]) await add(name, { odd: `${name !== "b"}` });
    const list = (options) => client.list(CONFIG_MAPS, { namespace, ...options });
    expect(namesOf((await list({ labelSelector: "odd=true" })).items)).toEqual(["a", "c"]);
    const { metadata } = await list({ limit: 2 });
    expect(namesOf((await list({ continue: metadata.continue })).items)).toEqual(["c"]);
    const [partial] = (await list({ metadataOnly: true, fieldSelector: "metadata.name=b" })).items;
    expect([partial.metadata.labels, partial.data]).toEqual([{ odd: "false" }, undefined]);
  });

  test("every kind of patch, a dry run and subresources", async () => {
    const { client, key, add } = await open();
    await add("a");
    const patch = async (change, options) => (await client.patch(CONFIG_MAPS, key("a"), change, options)).data.n;
    const applied = { type: "apply", body: { apiVersion: "v1", kind: "ConfigMap", data: { n: "5" } } };
    expect(await patch({ type: "merge", body: { data: { n: "9" } } }, { dryRun: true })).toBe("9");
    expect(await patch({ type: "json", body: [{ op: "test", path: "/data/n", value: "1" }] })).toBe("1");
    expect(await patch({ type: "strategic", body: { data: { n: "4" } } })).toBe("4");
    await expect(patch(applied, { fieldManager: "other" })).rejects.toMatchObject({ reason: "Conflict" });
    expect(await patch({ ...applied, force: true }, { fieldManager: "other" })).toBe("5");

    const deployment = await client.create(DEPLOYMENTS, { metadata: key("web"), ...workloadOf(1) });
    const updated = await client.update(
      DEPLOYMENTS,
      { ...deployment, status: { replicas: 2 } },
      { subresource: "status" },
    );
    expect(updated.status).toEqual({ replicas: 2 });
    expect(await client.get(DEPLOYMENTS, key("web"), { subresource: "scale" })).toMatchObject({
      spec: { replicas: 1 },
    });
    await client.create(SERVICE_ACCOUNTS, { metadata: key("robot") });
    const request = await client.createOn(SERVICE_ACCOUNTS, key("robot"), { spec: {} }, { subresource: "token" });
    expect(request.status.token.split(".")).toHaveLength(3);
  });

  test("a deletion returns what lingers, and honours preconditions", async () => {
    const { client, namespace, key, add } = await open();
    for (const name of ["a", "b", "c"]) await add(name, { name });
    await expect(client.delete(CONFIG_MAPS, key("a"), { preconditions: { uid: "other" } })).rejects.toMatchObject({
      code: 409,
    });
    expect(await client.delete(CONFIG_MAPS, key("a"))).toBeUndefined();
    const lingering = await client.delete(CONFIG_MAPS, key("b"), { propagationPolicy: "Orphan" });
    expect(lingering.metadata.finalizers).toEqual(["orphan"]);
    await client.deleteCollection(CONFIG_MAPS, { namespace, labelSelector: "name=c" });
    expect(namesOf((await client.list(CONFIG_MAPS, { namespace })).items)).toEqual(["b"]);
  });

  test("a watch replays from a version, and resolves when it is aborted", async () => {
    const { client, namespace, key, add, stop } = await open();
    const { resourceVersion } = (await add("a")).metadata;
    await add("b");
    await client.delete(CONFIG_MAPS, key("a"));
    const seen = [];
    await client.watch(CONFIG_MAPS, { namespace, resourceVersion, signal: stop.signal }, ({ type, object }) => {
      if (seen.push(`${type} ${object.metadata.name}`) === 2) stop.abort();
    });
    expect(seen).toEqual(["ADDED b", "DELETED a"]);
  });

  test("an informer follows a selection, with its indexes", async () => {
    const { client, namespace, key, add, stop, deps } = await open();
    await add("a", { tier: "web" });
    const informer = new Informers(deps, stop.signal).of(CONFIG_MAPS, { namespace, labelSelector: "tier" });
    const byTier = informer.index(({ metadata }) => [metadata.labels.tier]);
    await informer.synced(stop.signal);
    expect(namesOf(byTier("web"))).toEqual(["a"]);
    await add("b", { tier: "db" });
    const left = await client.patch(CONFIG_MAPS, key("a"), { type: "merge", body: { metadata: { labels: null } } });
    await expect.poll(() => informer.hasSeen(left.metadata.resourceVersion)).toBe(true);
    expect([byTier("web"), namesOf(informer.list(namespace))]).toEqual([[], ["b"]]);
  });

  test("a repeated Event raises the first one's count", async () => {
    const { client, namespace, add, stop, deps } = await open();
    const about = referenceTo(CONFIG_MAPS, await add("a"));
    const recorder = new EventRecorder(deps, { component: "test" }, stop.signal);
    for (const message of ["one", "two", "one"]) recorder.record(about, { type: "Normal", reason: "Seen", message });
    const counts = async () =>
      (await client.list(EVENTS, { namespace })).items.map((it) => `${it.message} ${it.count}`);
    await expect.poll(counts).toEqual(["one 2", "two 1"]);
  });

  test("discovery names each resource once, in its preferred version", async () => {
    const served = await clients().client.discover();
    expect(served.filter(({ plural }) => plural === "horizontalpodautoscalers")).toMatchObject([
      { group: "autoscaling", version: "v2", namespaced: true, verbs: expect.arrayContaining(["watch"]) },
    ]);
  });
}
