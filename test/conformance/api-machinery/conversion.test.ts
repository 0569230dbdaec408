import { expect } from "vitest";
import { Informer } from "../../../internal/client/informer.ts";
import { systemClock } from "../../../internal/clock/clock.ts";
import { silentLogger } from "../../../internal/log/logger.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { defineKind, objectOf, storeSecondVersion, TEXT } from "./definitions.ts";
import { sharedWebhook } from "./serving.ts";
import { currentVersion, watchOf } from "./watching.ts";

const clientConfigOf = sharedWebhook(new URL("conversion-program.ts", import.meta.url));

/** Resolves with the resources of both versions, once the webhook is in reach. */
async function defineConvertedKind(t) {
  const webhook = { clientConfig: await clientConfigOf("/convert"), conversionReviewVersions: ["v1", "v1beta1"] };
  const v1 = await defineKind(t, {
    versions: { v1: objectOf({ address: TEXT }), v2: objectOf({ host: TEXT, port: TEXT }) },
    selectable: { v1: [".address"], v2: [".host", ".port"] },
    conversion: { strategy: "Webhook", webhook },
  });
  const v2 = { ...v1, version: "v2" };
  const body = { apiVersion: `${v2.group}/v2`, kind: v2.kind, metadata: t.keyOf(v2, "probe") };
  await t.eventually(() => t.client.create(v2, body, { dryRun: true }));
  return { v1, v2 };
}

async function informerOf(t, resource, fieldSelector) {
  const deps = { client: t.client, clock: systemClock, log: silentLogger };
  const informer = new Informer(deps, resource, { namespace: t.namespace, fieldSelector });
  const stopping = new AbortController();
  const running = informer.run(stopping.signal).catch(() => {});
  t.defer(() => {
    stopping.abort();
    return running;
  });
  await informer.synced(stopping.signal);
  return informer;
}

conforms("f9d2e3", "an object that is stored in one version is read in another", async (t) => {
  const { v1, v2 } = await defineConvertedKind(t);
  const { uid } = (await t.create(v1, "one", { address: "alpha:80" })).metadata;
  const read = await t.get(v2, "one");
  expect(read).toMatchObject({ apiVersion: `${v2.group}/v2`, metadata: { uid }, host: "alpha", port: "80" });
  expect(read).not.toHaveProperty("address");
});

conforms("18db18", "objects that are stored in different versions are listed in either", async (t) => {
  const { v1, v2 } = await defineConvertedKind(t);
  await t.create(v1, "early", { address: "alpha:80" });
  await storeSecondVersion(t, v1);
  await t.eventually(async () => {
    const { metadata } = await t.create(v2, "late", { host: "beta", port: "81" });
    if (metadata.annotations) await t.delete(v2, "late");
    expect(metadata.annotations).toBeUndefined();
  });
  const fieldsOf = ({ apiVersion, metadata, kind: _, ...fields }) => [metadata.name, apiVersion.split("/")[1], fields];
  // After a change of the definition, upstream answers 429 until it has filled its cache anew.
  for (const resource of [v1, v2]) await t.eventually(() => t.list(resource));
  expect((await t.list(v2)).map(fieldsOf)).toEqual([
    ["early", "v2", { host: "alpha", port: "80" }],
    ["late", "v2", { host: "beta", port: "81" }],
  ]);
  expect((await t.list(v1)).map(fieldsOf)).toEqual([
    ["early", "v1", { address: "alpha:80" }],
    ["late", "v1", { address: "beta:81" }],
  ]);
});

conforms("f3ebe2", "lists, watches and informers select by each version's own fields", async (t) => {
  const { v1, v2 } = await defineConvertedKind(t);
  const { namespace } = t;
  const resourceVersion = await currentVersion(t, v2);
  const views = [];
  for (const [resource, fieldSelector, names] of [
    [v2, "host=alpha", ["a", "b"]],
    [v2, "host=alpha,port=80", ["a"]],
    [v1, "address=alpha:80", ["a"]],
    [v1, "address=alpha:8080", ["b"]],
  ]) {
    const list = async () => namesOf((await t.client.list(resource, { namespace, fieldSelector })).items);
    const watch = watchOf(t, resource, { resourceVersion, fieldSelector });
    views.push({ names, list, watch, informer: await informerOf(t, resource, fieldSelector) });
  }

  await t.create(v2, "c", { host: "beta" });
  await t.create(v2, "a", { host: "alpha", port: "80" });
  await t.create(v2, "b", { host: "alpha", port: "8080" });
  for (const { names, list, informer } of views) {
    expect(await list()).toEqual(names);
    await t.eventually(() => expect(namesOf(informer.list())).toEqual(names));
  }

  await t.client.deleteCollection(v2, { namespace, fieldSelector: "host=alpha,port=80", gracePeriodSeconds: 0 });
  await t.update(v2, "b", (object) => Object.assign(object, { host: "beta" }));
  expect(namesOf(await t.list(v2))).toEqual(["b", "c"]);
  for (const { names, list, watch, informer } of views) {
    expect(await list()).toEqual([]);
    await watch.until(["ADDED", "DELETED"].flatMap((type) => names.map((name) => `${type} ${name}`)));
    await t.eventually(() => expect(informer.list()).toEqual([]));
  }
});
