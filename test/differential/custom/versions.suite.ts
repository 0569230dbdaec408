import { test } from "vitest";
import { CONVERSION_FAULTS } from "../../support/extension-server-program.ts";
import { objectOf, text, versionOf } from "../extensions/definitions.ts";
import { AS_TABLE } from "../support/api.ts";
import { warningsOf } from "../support/outcome.ts";
import type { Pair } from "../support/pair.ts";
import { openWatch } from "../support/watch.ts";
import { define, extensionServerOf } from "./setup.ts";

const versionWith = (name, fields, more = {}) =>
  versionOf(name, objectOf({ spec: objectOf({ ...fields, note: text }), status: objectOf({ note: text }) }), {
    subresources: { status: {} },
    ...more,
  });
const selecting = (name) => ({ selectableFields: [{ jsonPath: `.spec.${name}` }] });
const converted = (storage = "v1") => [
  versionWith("v1", { hostPort: text }, { storage: storage === "v1", ...selecting("hostPort") }),
  versionWith("v2", { host: text, port: text }, { storage: storage === "v2", ...selecting("host") }),
];
const FAILED = { message: /conversion webhook for|cannot do that/ };

export function versionCases(pair: Pair) {
  test("without a webhook, each version prunes, and the stored one gives the defaults", () =>
    pair.agree(async (api) => {
      const versions = (storage) =>
        ["v1", "v2"].map((name) =>
          versionWith(name, { [name]: text, both: { ...text, default: name } }, { storage: name === storage }),
        );
      const { at, thing, redefine } = await define(api, {
        versions: [...versions("v1"), versionOf("v3", undefined, { served: false })],
      });
      const readAll = async () => {
        for (const version of ["v1", "v2", "v3"])
          for (const name of ["v1", "v2", undefined]) await api.get(at(name, version));
      };
      for (const it of ["v1", "v2"]) await api.post(at(undefined, it), thing(it, { spec: { v1: "1", v2: "2" } }, it));
      await api.post(at(), thing("mixed", {}, "v2"));
      await readAll();
      await redefine({ versions: versions("v2") });
      await readAll();
      await api.patch(at("v1", "v2"), "merge", { spec: { note: "3", both: null } });
      await api.patch(`${at("v2")}?fieldManager=a`, "apply", thing("v2", { spec: { note: "a" } }));
      await api.patch(`${at("v2", "v2")}?fieldManager=b`, "apply", thing("v2", { spec: { note: "b" } }, "v2"));
      await api.patch(`${at("v2", "v2")}?fieldManager=a`, "apply", thing("v2", { spec: { v2: "a" } }, "v2"));
      await readAll();
    }));

  test("a deprecated version warns", () =>
    pair.agree(async (api) => {
      const deprecated = (name, more) => versionOf(name, undefined, { deprecated: true, ...more });
      const versions = [
        versionOf("v1"),
        deprecated("v1beta1"),
        deprecated("v2"),
        deprecated("v3", { deprecationWarning: 'use "v1"' }),
      ];
      const { at } = await define(api, { versions });
      for (const { name } of versions) api.note(name, warningsOf(await api.get(at("absent", name))));
    }));

  test.for(["v1", "v1beta1"])("a webhook converts reads, writes, lists and watches, by reviews in %s", (review) =>
    pair.agree(async (api) => {
      const conversion = (await extensionServerOf(api)).conversion(["v9", review]);
      const { at, thing, redefine } = await define(api, { versions: converted(), conversion });
      const first = await api.post(at(), thing("a", { spec: { hostPort: "a:1" } }));
      const from = `${at(undefined, "v2")}?watch=1&resourceVersion=${first.json.metadata.resourceVersion}`;
      using all = await openWatch(api, from);
      using selected = await openWatch(api, `${from}&fieldSelector=spec.host=b`);
      const created = await api.post(at(undefined, "v2"), thing("b", { spec: { host: "b", port: "2" } }, "v2"));
      await api.put(at("b", "v2"), { ...created.json, spec: { host: "b", port: "3" } });
      await api.patch(at("a", "v2"), "merge", { spec: { port: "4" } });
      await api.patch(at("a/status", "v2"), "merge", { status: { note: "s" } });
      const readAll = async () => {
        for (const version of ["v1", "v2"]) {
          for (const query of ["", "?limit=1", "?fieldSelector=spec.host=b", "?fieldSelector=spec.hostPort=a:4"]) {
            await api.get(at(undefined, version) + query);
          }
          await api.get(at("a", version));
          await api.get(at("a", version), { headers: AS_TABLE });
        }
      };
      await readAll();
      await api.delete(at("b", "v2"));
      for (const watch of [all, selected]) api.note("events", await watch.until(({ type }) => type === "DELETED"));
      await redefine({ versions: converted("v2") });
      await api.post(at(), thing("b", { spec: { hostPort: "b:5" }, metadata: { finalizers: ["a/b"] } }));
      await readAll();
      await api.delete(at());
      await api.get(at("b"));
    }),
  );

  test("managers of different versions meet through the webhook", () =>
    pair.agree(async (api) => {
      const { at, thing } = await define(api, {
        versions: converted(),
        conversion: (await extensionServerOf(api)).conversion(),
      });
      const apply = (manager, version, spec) =>
        api.patch(`${at("a", version)}?fieldManager=${manager}`, "apply", thing("a", { spec }, version));
      await apply("old", "v1", { hostPort: "a:1", note: "n" });
      await apply("new", "v2", { host: "a" });
      await apply("new", "v2", { host: "a", port: "2" });
      await apply("new&force=true", "v2", { host: "a", port: "2" });
      await apply("old", "v1", { hostPort: "b:2", note: "n" });
      await api.patch(`${at("a")}?fieldManager=patcher`, "merge", { spec: { hostPort: "c:2" } });
      await apply("old", "v2", { port: "2" });
      await apply("new", "v1", { note: "m" });
      await api.get(at("a"));
    }));

  test("what a webhook may change, and how it fails", () =>
    pair.agree(async (api) => {
      const { at, thing } = await define(api, {
        versions: converted(),
        conversion: (await extensionServerOf(api)).conversion(),
      });
      for (const fault of CONVERSION_FAULTS) {
        const metadata = { labels: { fault } };
        await api.post(at(undefined, "v2"), thing(fault, { metadata, spec: { host: "a" } }, "v2"), {
          label: fault,
          ...FAILED,
        });
        await api.post(at(), thing(`stored-${fault}`, { metadata, spec: { hostPort: "a:1" } }), { label: fault });
        await api.get(at(`stored-${fault}`, "v2"), { label: fault, ...FAILED });
        await api.quiet.delete(at(`stored-${fault}`));
      }
    }));
}
