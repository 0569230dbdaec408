import { expect, test } from "vitest";
import { EVENTS } from "../../internal/api/generated/core-v1.ts";
import { usePair } from "./support/pair.ts";
import { isNamed, openWatch } from "./support/watch.ts";

// Neither server keeps Events in its watch cache, so they are read by other code than any other kind.
const pair = usePair();
const eventOf = ({ namespace }, name, reason = "On") => ({ metadata: { name }, involvedObject: { namespace }, reason });

/** Makes three Events, and returns the collection's path and each one's version. */
async function fill(api) {
  const path = api.path(EVENTS);
  const versions = [];
  for (const [name, reason] of Object.entries({ a: "On", b: "Off", c: "On" })) {
    versions.push((await api.quiet.post(path, eventOf(api, name, reason))).json.metadata.resourceVersion);
  }
  return { path, versions };
}

test("lists, by version, page and selector", () =>
  pair.agree(async (api) => {
    const { path, versions } = await fill(api);
    await api.patch(`${path}/a`, "merge", { count: 2 });
    for (const [label, version] of Object.entries({ newest: "", any: "0", past: versions[1] })) {
      for (const rest of ["", "&limit=1", "&fieldSelector=reason=On", "&fieldSelector=metadata.name=b"]) {
        await api.get(`${path}?resourceVersion=${version}${rest}`, { label: `${label} ${rest}` });
      }
      await api.get(`${path}/a?resourceVersion=${version}`, { label });
    }
    await api.get(`${path}?fieldSelector=metadata.name=absent`);
    await api.get(`${path}/absent`);
    const { metadata } = (await api.get(`${path}?limit=2`)).json;
    await api.delete(`${path}/c`);
    await api.get(`${path}?limit=2&continue=${metadata.continue}`);
  }));

test("writes that change nothing, dry runs and taken names", () =>
  pair.agree(async (api) => {
    const { path, versions } = await fill(api);
    const same = await api.patch(`${path}/a`, "merge", { reason: "On" });
    api.note("the version holds", same.json.metadata.resourceVersion === versions[0]);
    await api.patch(`${path}/a?dryRun=All`, "merge", { reason: "Off" });
    await api.post(`${path}?dryRun=All`, eventOf(api, "a"));
    await api.post(`${path}?dryRun=All`, eventOf(api, "d"));
    await api.patch(`${path}/b`, "merge", { metadata: { finalizers: ["example.com/hold"] } });
    await api.delete(`${path}/b`);
    await api.post(path, eventOf(api, "b"));
    await api.patch(`${path}/b`, "merge", { metadata: { finalizers: null } });
    await api.delete(path);
    await api.get(path);
  }));

test.for([
  ["all", "/api/v1/", ""],
  ["a field's value", "/api/v1/", "&fieldSelector=reason=On"],
  ["one name", "/api/v1/", "&fieldSelector=metadata.name=c"],
  ["the other group", "/apis/events.k8s.io/v1/", "&fieldSelector=reason=On"],
])("a watch of %s", ([, root, selector]) =>
  pair.agree(async (api) => {
    const { path, versions } = await fill(api);
    const watched = `${path.replace("/api/v1/", root)}?watch=1${selector}`;
    using live = await openWatch(api, watched);
    api.note("initial", await live.until(isNamed("c")));
    await api.patch(`${path}/a`, "merge", { reason: "Off" });
    await api.patch(`${path}/b`, "merge", { reason: "On" });
    await api.patch(`${path}/c`, "merge", { count: 2 });
    await api.delete(path);
    const isLast = (event) => event.type === "DELETED" && isNamed("c")(event);
    const events = await live.until(isLast);
    api.note("events", events);
    using replayed = await openWatch(api, `${watched}&resourceVersion=${versions.at(-1)}`);
    expect(await replayed.until(isLast)).toEqual(events);
  }),
);
