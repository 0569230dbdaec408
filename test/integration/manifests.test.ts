import { mkdir, mkdtempDisposable, open, readdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CONFIG_MAPS, EVENTS, NAMESPACES, SECRETS } from "../../internal/api/generated/core-v1.ts";
import { ignoring } from "../../internal/api/status.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { ADDONS } from "../../internal/control/cluster/manifests/addon.ts";
import { runManifests } from "../../internal/control/cluster/manifests/run.ts";
import { createLogger } from "../../internal/log/logger.ts";
import { openTestApiServer } from "../support/api-server.ts";

// The waits before a prune and a warning are seconds long.
const SPEED = 10;
const clock = {
  nowMs: systemClock.nowMs,
  monotonicMs: () => systemClock.monotonicMs() * SPEED,
  after: (delayMs, callback) => systemClock.after(delayMs / SPEED, callback),
};

let server;
beforeAll(async () => {
  server = await openTestApiServer();
});
afterAll(() => server[Symbol.asyncDispose]());

async function openFolder() {
  const scratch = await mkdtempDisposable(join(tmpdir(), "proa-manifests-"));
  const directory = join(scratch.path, "manifests");
  const logLines = [];
  const log = createLogger({ clock, write: (line) => logLines.push(line) });
  let stop = async () => {};
  return {
    directory,
    logLines,
    async write(name, ...documents) {
      const path = join(directory, name);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(join(scratch.path, "new"), documents.join("\n---\n"));
      await rename(join(scratch.path, "new"), path);
    },
    async start(disabled = []) {
      await stop();
      const stopping = new AbortController();
      const deps = { client: server.client, clock, log, directory, disabled, nodeName: "test" };
      const running = runManifests(deps, stopping.signal);
      stop = async () => {
        stopping.abort();
        await running;
      };
    },
    stop: () => stop(),
    /** Returns once a prune that was due has had its turn, by waiting for a later one. */
    async untilPruned() {
      await this.write("zz-marker.yaml", map("marker"));
      await expect.poll(() => recorded("zz-marker")).toEqual(["marker"]);
      await this.write("zz-marker.yaml", "# none");
      await expect.poll(() => recorded("zz-marker")).toEqual([]);
    },
    async [Symbol.asyncDispose]() {
      await stop();
      await scratch.remove();
    },
  };
}

const map = (name, data = "{a: b}", namespace = "default") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, namespace: ${namespace}}\ndata: ${data}`;
const read = (resource, name, namespace = "default") =>
  ignoring("NotFound", server.client.get(resource, { namespace, name }));
const readMap = (name) => read(CONFIG_MAPS, name);
const addon = (name) => read(ADDONS, name, "kube-system");
const recorded = async (name) => (await addon(name))?.status?.objects.map((object) => object.name);
async function eventsOf(name) {
  const { items } = await server.client.list(EVENTS, { fieldSelector: `involvedObject.name=${name}` });
  return items.map(({ type, reason, message }) => `${type} ${reason} ${message}`).join("\n");
}

const definition = (kind) => `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ${kind.toLowerCase()}s.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: ${kind.toLowerCase()}s, kind: ${kind}}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}`;
const custom = (kind, namespace) =>
  `{apiVersion: example.com/v1, kind: ${kind}, metadata: {name: one, namespace: ${namespace}}}`;
const namespace = (name) => `{apiVersion: v1, kind: Namespace, metadata: {name: ${name}}}`;

test("objects come after their namespace and definition, whatever the order of the files", async () => {
  await using folder = await openFolder();
  await folder.write("a-widget.yaml", custom("Widget", "shop"));
  await folder.write("sub/b-base.yml", definition("Widget"), namespace("shop"));
  await folder.write(".hidden.yaml", map("hidden"));
  await folder.write("notes.txt", map("hidden"));
  await folder.start();
  await expect.poll(() => eventsOf("a-widget")).toMatch(/Normal AppliedManifest Applied \S+a-widget.yaml/);
  const widgets = { group: "example.com", version: "v1", plural: "widgets", kind: "Widget", namespaced: true };
  expect(await read(widgets, "one", "shop")).toBeDefined();
  expect((await addon("a-widget")).spec).toEqual({
    source: join(folder.directory, "a-widget.yaml"),
    checksum: expect.stringMatching(/^[\da-f]{64}$/),
  });
  expect(await readMap("hidden")).toBeUndefined();

  await folder.write("sub/b-base.yml", "# nothing");
  await folder.untilPruned();
  expect(await recorded("b-base")).toEqual(["widgets.example.com", "shop"]);
  expect((await read(NAMESPACES, "shop")).status.phase).toBe("Active");
});

test("an object waits for a definition that comes later, and holds up no other", async () => {
  await using folder = await openFolder();
  await folder.start();
  await folder.write("early.yaml", map("first"), custom("Gadget", "default"), map("last"));
  await expect
    .poll(() => eventsOf("early"))
    .toMatch(/ApplyManifestFailed .*line 6: Gadget one: the cluster has no kind/);
  expect(await recorded("early")).toEqual(["first", "last"]);
  await folder.write("late.yaml", definition("Gadget"));
  await expect.poll(() => recorded("early")).toEqual(["first", "last", "one"]);
  expect((await addon("early")).status.error).toBeUndefined();
});

test("what leaves a file is deleted, also while the server is down, and a deleted file deletes nothing", async () => {
  await using folder = await openFolder();
  const secret = (data) => `{apiVersion: v1, kind: Secret, metadata: {name: keys, uid: stale}, stringData: ${data}}`;
  await folder.write("app.yaml", map("stays", "{a: b, c: d}"), map("goes"), map("remade"), secret("{a: b, c: d}"));
  await folder.write("other.yaml", map("orphan"));
  await folder.start();
  await expect.poll(() => recorded("other")).toEqual(["orphan"]);
  await folder.stop();
  await server.client.delete(CONFIG_MAPS, { namespace: "default", name: "remade" });
  await server.client.create(CONFIG_MAPS, { metadata: { namespace: "default", name: "remade" } });
  await folder.write("app.yaml", map("stays"), secret("{a: b}"));
  await rm(join(folder.directory, "other.yaml"));
  await folder.start();
  await expect.poll(() => recorded("app")).toEqual(["keys", "stays"]);
  expect(await readMap("goes")).toBeUndefined();
  expect((await readMap("stays")).data).toEqual({ a: "b" });
  expect((await read(SECRETS, "keys")).data).toEqual({ a: "Yg==" });
  expect(await readMap("remade")).toBeDefined();
  await folder.write("other.second.yaml", map("namesake"));
  await expect.poll(() => recorded("other")).toEqual(["namesake"]);
  expect(await readMap("orphan")).toBeDefined();
});

test("a file that is broken, empty, refused or still being written deletes nothing", async () => {
  await using folder = await openFolder();
  await folder.write("fragile.yaml", map("one"), map("two"));
  await folder.start();
  await expect.poll(() => recorded("fragile")).toEqual(["one", "two"]);
  const expectUnchanged = async () =>
    expect([(await readMap("one")).data, (await readMap("two")).data]).toEqual([{ a: "b" }, { a: "b" }]);
  const expectHarmless = async (event) => {
    await expect.poll(() => eventsOf("fragile")).toMatch(event);
    await folder.untilPruned();
    await expectUnchanged();
  };
  await folder.write("fragile.yaml", map("one", "{a: changed}"), "kind: ConfigMap\n  metadata: x");
  await expectHarmless(/Warning ParseManifestFailed \S+fragile.yaml: line 7: /);
  await folder.write("fragile.yaml", "");
  await expectHarmless(/line 1: the file is empty/);
  const quoted = '{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: "80"}]}}';
  await folder.write("fragile.yaml", map("one"), map("Two_"), quoted);
  await expectHarmless(/ApplyManifestFailed .*line 6: ConfigMap Two_: .* is invalid.*line 11: Service web: .*port/);
  {
    await using file = await open(join(folder.directory, "fragile.yaml"), "w");
    await file.write(map("one", "{a: changed}"));
    await expect.poll(() => eventsOf("fragile")).toMatch(`process ${process.pid} is still writing it`);
    await expectUnchanged();
  }
  await expect.poll(() => readMap("two")).toBeUndefined();
  expect((await readMap("one")).data).toEqual({ a: "changed" });
});

test("an object that moves to another file stays the same object, even if that file is broken at first", async () => {
  await using folder = await openFolder();
  await folder.write("from.yaml", map("mover", "{a: b, c: d}"));
  await folder.start();
  await expect.poll(() => recorded("from")).toEqual(["mover"]);
  const { uid } = (await readMap("mover")).metadata;
  await folder.write("to.yaml", map("mover", "{a: b"));
  await folder.write("from.yaml", "# moved");
  await folder.untilPruned();
  await folder.write("to.yaml", map("mover"));
  await expect.poll(() => Promise.all([recorded("from"), recorded("to")])).toEqual([[], ["mover"]]);
  expect(await readMap("mover")).toMatchObject({ metadata: { uid } });
  expect((await readMap("mover")).data).toEqual({ a: "b" });
});

test("files of one name, or of a name that no object may have, each get an Addon", async () => {
  await using folder = await openFolder();
  await folder.write("My App.a.YAML", map("twin-a"));
  await folder.write("../linked/my_app.json", map("twin-b"));
  await symlink("../linked", join(folder.directory, "link"));
  await symlink(".", join(folder.directory, "loop"));
  await folder.start();
  await folder.untilPruned();
  const { items } = await server.client.list(ADDONS);
  const twins = items.filter(({ metadata }) => metadata.name.startsWith("my-app"));
  expect(twins.map(({ status }) => status.objects.map(({ name }) => name))).toEqual([["twin-a"], ["twin-b"]]);
});

test("a skipped file is left alone, and a disabled one loses its objects", async () => {
  await using folder = await openFolder();
  await folder.write("extra.yaml", map("extra"));
  await folder.start();
  await expect.poll(() => recorded("extra")).toEqual(["extra"]);
  await folder.stop();
  await folder.write("extra.yaml.skip", "");
  await folder.write("extra.yaml", map("replacement"));
  await folder.start();
  await folder.untilPruned();
  expect([await readMap("extra"), await readMap("replacement")]).toEqual([expect.anything(), undefined]);

  await folder.start(["extra", "etxra"]);
  await expect.poll(() => readdir(folder.directory)).toContain("extra.yaml.disabled");
  expect([await readMap("extra"), await addon("extra")]).toEqual([undefined, undefined]);
  await folder.start(["extra"]);
  await folder.untilPruned();
  expect(folder.logLines.filter((line) => line.includes("--disable"))).toEqual([
    expect.stringMatching(/WARN .*neither a built-in part nor a manifest name=etxra/),
  ]);
});

test("a folder that is replaced is still watched", async () => {
  await using folder = await openFolder();
  await folder.start();
  await folder.untilPruned();
  await rm(folder.directory, { recursive: true });
  await folder.write("anew.yaml", map("anew"));
  await expect.poll(() => readMap("anew")).toBeDefined();
});
