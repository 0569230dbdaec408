import { expect } from "vitest";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { defineKind } from "./definitions.ts";
import { currentVersion, watchOf } from "./watching.ts";

const withStep = ({ type, object }) => `${type} ${object.metadata.name} ${object.data.step}`;
const watchMaps = (t, labelSelector, resourceVersion) =>
  watchOf(t, CONFIG_MAPS, { labelSelector, resourceVersion }, withStep);
const createMap = (t, name, team = name) =>
  t.create(CONFIG_MAPS, name, { metadata: { labels: { team } }, data: { step: "0" } });
const advance = (t, name, step, team?: string) =>
  t.update(CONFIG_MAPS, name, (map) => {
    map.data.step = String(step);
    if (team) map.metadata.labels.team = team;
  });

conforms("5094cd", "each watcher sees the changes that its selector picks, and no others", async (t) => {
  const start = await currentVersion(t, CONFIG_MAPS);
  const [a, b, both] = ["team in (a)", "team in (b)", "team in (a,b)"].map((it) => watchMaps(t, it, start));
  const lifeOf = (name) => [`ADDED ${name} 0`, `MODIFIED ${name} 1`, `MODIFIED ${name} 2`, `DELETED ${name} 2`];
  for (const name of ["a", "b", "a"]) {
    await createMap(t, name);
    await advance(t, name, 1);
    await advance(t, name, 2);
    await t.delete(CONFIG_MAPS, name);
  }
  await createMap(t, "b");
  await a.until(["a", "a"].flatMap(lifeOf));
  await b.until([...lifeOf("b"), "ADDED b 0"]);
  await both.until([...["a", "b", "a"].flatMap(lifeOf), "ADDED b 0"]);
});

conforms("9812f9", "a watch from a past version sees only what came after it", async (t) => {
  await createMap(t, "a");
  const { metadata } = await advance(t, "a", 1);
  await advance(t, "a", 2);
  await t.delete(CONFIG_MAPS, "a");
  await watchMaps(t, "team=a", metadata.resourceVersion).until(["MODIFIED a 2", "DELETED a 2"]);
});

conforms("2e68ab", "a watch goes on where a closed one stopped", async (t) => {
  const first = watchMaps(t, "team=a");
  await createMap(t, "a");
  await first.until(["ADDED a 0"]);
  await advance(t, "a", 1);
  await first.until(["ADDED a 0", "MODIFIED a 1"]);
  await first.stop();
  await advance(t, "a", 2);
  const second = watchMaps(t, "team=a", first.events.at(-1).object.metadata.resourceVersion);
  await t.delete(CONFIG_MAPS, "a");
  await second.until(["MODIFIED a 2", "DELETED a 2"]);
});

conforms("1f547d", "an object that leaves a selector reads as deleted, and as added when it is back", async (t) => {
  const watch = watchMaps(t, "team=a", await currentVersion(t, CONFIG_MAPS));
  await createMap(t, "a");
  await advance(t, "a", 1);
  await advance(t, "a", 2, "other");
  await advance(t, "a", 3);
  await advance(t, "a", 4, "a");
  await advance(t, "a", 5);
  await t.delete(CONFIG_MAPS, "a");
  await watch.until(["ADDED a 0", "MODIFIED a 1", "DELETED a 1", "ADDED a 4", "MODIFIED a 5", "DELETED a 5"]);
});

conforms("a64de5", "watches that start amid concurrent writes all see one order", async (t) => {
  const versionOf = ({ object }) => object.metadata.resourceVersion;
  const watchFrom = (resourceVersion) => watchOf(t, CONFIG_MAPS, { resourceVersion }, versionOf);
  const writers = ["a", "b", "c"];
  const first = watchFrom(await currentVersion(t, CONFIG_MAPS));
  const later = [];
  const followEach = () => {
    for (const event of first.events.slice(later.length)) later.push(watchFrom(versionOf(event)));
  };
  const write = async (name) => {
    await createMap(t, name);
    for (let step = 1; step <= 8; step++) await advance(t, name, step).then(followEach);
    await t.delete(CONFIG_MAPS, name);
  };
  await Promise.all(writers.map(write));
  await t.eventually(() => expect(first.events).toHaveLength(writers.length * 10));
  followEach();
  const order = first.events.map(versionOf);
  expect(new Set(order).size).toBe(order.length);
  for (const [index, watch] of later.entries()) await watch.until(order.slice(index + 1));
});

conforms("778f0b", "a watch on one custom object sees it come, change and go", async (t) => {
  const widgets = await defineKind(t, { namespaced: false });
  const resourceVersion = await currentVersion(t, widgets);
  const describe = ({ type, object }) => `${type} ${object.metadata.name} ${object.size}`;
  const names = ["a", "b"];
  const watches = names.map((name) =>
    watchOf(t, widgets, { resourceVersion, fieldSelector: `metadata.name=${name}` }, describe),
  );
  for (const name of names) await t.create(widgets, name, { size: 1 });
  const grow = { type: "json", body: [{ op: "replace", path: "/size", value: 2 }] };
  for (const name of names) await t.client.patch(widgets, { name }, grow);
  for (const name of names) await t.delete(widgets, name);
  for (const [index, name] of names.entries()) {
    await watches[index].until([`ADDED ${name} 1`, `MODIFIED ${name} 2`, `DELETED ${name} 2`]);
  }
});
