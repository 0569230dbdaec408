import { once } from "node:events";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { CONFIG_MAPS, NAMESPACES } from "../../internal/api/generated/core-v1.ts";
import { AS_TABLE } from "./support/api.ts";
import { usePair } from "./support/pair.ts";
import { isNamed, openWatch } from "./support/watch.ts";

const pair = usePair();
const LABELS = { a: { tier: "web", size: "1" }, b: { tier: "db", size: "20" }, c: {}, "c-1": { tier: "" }, "c.1": {} };
const metadataOnly = (kind, version = "v1") => ({ accept: `application/json;as=${kind};g=meta.k8s.io;v=${version}` });

/** Makes five ConfigMaps, and returns the collection's path and each one's version. */
async function fill(api) {
  const path = api.path(CONFIG_MAPS);
  const versions = [];
  for (const [name, labels] of Object.entries(LABELS)) {
    const { json } = await api.quiet.post(path, { metadata: { name, labels }, data: { n: "1" } });
    versions.push(json.metadata.resourceVersion);
  }
  // Any version, "0", is then the newest too.
  await expect.poll(async () => (await api.quiet.get(`${path}?resourceVersion=0`)).json.items.length).toBe(5);
  return { path, versions };
}

describe("lists", () => {
  test("label selectors", () =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      const selectors = `tier|!tier|tier=web|tier==web|tier!=web|tier=|tier in (web,db)|tier in ()|tier in (,web)|tier notin (web)
        |tier=web,size=1| tier = web |size>1|size<20|size>x|tier in web|tier in (web|=web|tier=web,|,|tier=a b|tier=${"x".repeat(64)}
        |-a=b|a/b/c|example.com/a|!tier=web|in in (in)|tier=web;a|tier===web|tier!|()|__proto__|constructor!=a|é=a`;
      for (const selector of selectors.split(/\n *\||\|/)) {
        await api.get(`${path}?labelSelector=${encodeURIComponent(selector)}`);
      }
    }));

  test("field selectors", () =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      const inNamespace = `metadata.namespace=${api.namespace}`;
      const selectors = `metadata.name=a|metadata.name==a|metadata.name!=a|metadata.name=|metadata.name|data.n=1|,|=|a=b=c
        |metadata.name=a,metadata.name=b|metadata.name!=a,metadata.name!=b|metadata.name=a\\,b|metadata.name=a\\b|metadata.name=a/b
        | metadata.name=a|metadata.namespace=other|${inNamespace}|constructor=a|metadata.name=..`;
      for (const selector of selectors.split(/\n *\||\|/)) {
        await api.get(`${path}?fieldSelector=${encodeURIComponent(selector)}`);
      }
      await api.get(`/api/v1/configmaps?fieldSelector=${inNamespace}`);
      await api.get(`/api/v1/configmaps?fieldSelector=${inNamespace},metadata.name=b`);
      await api.get(`${api.path(NAMESPACES)}?fieldSelector=${inNamespace}`);
    }));

  test("every resourceVersion with every resourceVersionMatch", () =>
    pair.agree(async (api) => {
      const { path, versions } = await fill(api);
      const given = { unset: undefined, empty: "", any: "0", past: versions[1], text: "abc", negative: "-1" };
      for (const [name, version] of Object.entries(given)) {
        const query = version === undefined ? "" : `resourceVersion=${version}`;
        for (const match of ["", "Exact", "NotOlderThan", "Other"]) {
          for (const limit of ["", "&limit=1"]) {
            const label = `${name} ${match} ${limit}`;
            await api.get(`${path}?${query}&resourceVersionMatch=${match}${limit}`, { label });
          }
        }
        await api.get(`${path}/c?${query}`, { label: name });
      }
    }));

  test("a version from the future", () =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      const queries = ["?", "?resourceVersionMatch=NotOlderThan&", "?resourceVersionMatch=Exact&", "/a?"];
      const message = /Too large resource version/;
      const sent = queries.map((query) => api.quiet.get(`${path}${query}resourceVersion=99999999`));
      for (const { status, json, headers } of await Promise.all(sent)) {
        api.note("answer", [status, json.reason, json.details, headers["retry-after"], message.test(json.message)]);
      }
    }));

  test("pages show one moment, whatever is written in between", () =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      const everywhere = "/api/v1/configmaps?labelSelector=tier=web&";
      for (const [index, start] of [`${path}?`, `${path}?labelSelector=tier&`, everywhere].entries()) {
        let { metadata } = (await api.get(`${start}limit=2`)).json;
        const { resourceVersion } = metadata;
        await api.post(path, { metadata: { name: `d${index}`, labels: { tier: "new" } } });
        await api.patch(`${path}/c.1`, "merge", { data: { n: `${index}` } });
        while (metadata.continue) {
          ({ metadata } = (await api.get(`${start}limit=2&continue=${metadata.continue}`)).json);
          api.note("the version holds", metadata.resourceVersion === resourceVersion);
        }
      }
    }));

  test("limits and tokens that make no sense", () =>
    pair.agree(async (api) => {
      const { path, versions } = await fill(api);
      for (const limit of ["0", "-1", "5", "6", "x", "", "1.5", "99999999999999999999"]) {
        await api.get(`${path}?limit=${limit}`);
      }
      const token = (await api.get(`${path}?limit=1`)).json.metadata.continue;
      const extras = ["", "&resourceVersion=0", `&resourceVersion=${versions[0]}`, "&resourceVersionMatch=Exact"];
      for (const extra of [...extras, "&watch=1&timeoutSeconds=1&labelSelector=none"]) {
        await api.get(`${path}?continue=${token}${extra}`);
      }
      const forged = (fields) => Buffer.from(JSON.stringify({ v: "meta.k8s.io/v1", ...fields })).toString("base64url");
      const tokens = [{ rv: 0, start: "a" }, { rv: -1, start: "b" }, { rv: 5 }, { v: "x" }, { rv: -1, start: "../x" }];
      for (const text of ["x", "e30", ...tokens.map(forged)]) await api.get(`${path}?continue=${text}`);
    }));

  test("tables and metadata alone", () =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      for (const target of [`${path}?limit=2&`, `${path}/a?`, `${path}?labelSelector=none&`, `${path}/absent?`]) {
        for (const include of ["", "None", "Metadata", "Object", "Other"]) {
          await api.get(`${target}includeObject=${include}`, { headers: AS_TABLE });
        }
        for (const kind of ["PartialObjectMetadata", "PartialObjectMetadataList", "Table", "Other"]) {
          for (const version of ["v1", "v1beta1", "v2"]) {
            await api.get(target, { headers: metadataOnly(kind, version), label: `${kind} ${version}` });
          }
        }
      }
    }));

  test("a large answer is gzipped for those who ask, and a small one is not", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      await api.quiet.post(path, { metadata: { name: "large" }, data: { text: "x".repeat(200_000) } });
      await api.quiet.post(path, { metadata: { name: "small" } });
      for (const target of [path, `${path}/large`, `${path}/small`]) {
        for (const encoding of ["gzip", "br, gzip", "identity"]) {
          const { headers, bytes } = await api.quiet.get(target, { headers: { "accept-encoding": encoding } });
          const plain = headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes;
          api.note(`${target} ${encoding}`, [headers["content-encoding"], JSON.parse(plain)]);
        }
      }
    }));
});

describe("watches", () => {
  test("objects enter and leave a selector", () =>
    pair.agree(async (api) => {
      const { path, versions } = await fill(api);
      const relabel = (name, tier) => api.patch(`${path}/${name}`, "merge", { metadata: { labels: { tier } } });
      await relabel("b", "web");
      await api.patch(`${path}/b`, "merge", { data: { n: "2" } });
      const left = await relabel("a", "db");
      await relabel("c", "db");
      await api.delete(`${path}/b`);
      await api.post(path, { metadata: { name: "last", labels: { tier: "web" } } });
      using watch = await openWatch(api, `${path}?watch=1&labelSelector=tier=web&resourceVersion=${versions.at(-1)}`);
      const events = await watch.until(isNamed("last"));
      api.note("events", events);
      api.note("version", events[2].object.metadata.resourceVersion === left.json.metadata.resourceVersion);
      api.note("type", watch.response.headers["content-type"]);
    }));

  test.for([
    ["no version", "?watch=true"],
    ["any version", "?watch=true&resourceVersion=0"],
    ["one name", "?watch=true&fieldSelector=metadata.name=last"],
    ["initial events", "?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"],
    ["initial events without bookmarks", "?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan"],
    ["bookmarks alone", "?watch=1&allowWatchBookmarks=true"],
    ["no initial events", "?watch=1&sendInitialEvents=false&resourceVersionMatch=NotOlderThan"],
    ["a table", "?watch=1&fieldSelector=metadata.name=last", AS_TABLE],
    ["metadata alone", "?watch=1", metadataOnly("PartialObjectMetadata")],
  ])("a watch with %s", ([, query, headers]) =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      using watch = await openWatch(api, path + query, headers);
      const sendsAll = !/fieldSelector|=false/.test(query);
      const initial = [];
      while (sendsAll && initial.length < 5) initial.push(await watch.next());
      api.note(
        "initial",
        initial.toSorted((a, b) => a.object.metadata.name.localeCompare(b.object.metadata.name)),
      );
      await api.post(path, { metadata: { name: "last" } });
      const events = await watch.until(({ type }) => type === "ADDED");
      // Plain bookmarks come when the server likes.
      const telling = events.filter(({ type, object }) => type !== "BOOKMARK" || object.metadata.annotations);
      api.note(
        "events",
        telling.map(({ type, object }) => [type, object.kind, object.rows?.length ?? object]),
      );
    }),
  );

  test("the paths that begin with watch/", () =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      for (const rest of ["/b", "?labelSelector=tier=db"]) {
        using watch = await openWatch(api, path.replace("/v1/", "/v1/watch/") + rest);
        api.note(rest, await watch.next());
      }
      await api.get(`${path}/b?watch=true`);
    }));

  test("options that make no sense", () =>
    pair.agree(async (api) => {
      const path = `${api.path(CONFIG_MAPS)}?timeoutSeconds=1&`;
      const queries = `watch=1&resourceVersion=x|watch=1&sendInitialEvents=true|watch=1&resourceVersionMatch=NotOlderThan
        |watch=1&sendInitialEvents=true&resourceVersionMatch=Exact&resourceVersion=1|sendInitialEvents=true|watch=false|watch=0
        |watch=1&labelSelector=(|watch=1&fieldSelector=a=b`;
      for (const query of queries.split(/\n *\||\|/)) await api.get(path + query);
      await api.get(`${api.path(CONFIG_MAPS)}?watch=1&timeoutSeconds=x`);
      await api.get(`${path}watch=1`, { headers: { accept: "text/plain" } });
    }));

  test("a watch ends at its time-out", () =>
    pair.agree(async (api) => {
      const { path, versions } = await fill(api);
      using watch = await openWatch(api, `${path}?watch=1&timeoutSeconds=1&resourceVersion=${versions[3]}`);
      api.note("events", await watch.until());
    }));

  test("a watch over a WebSocket", () =>
    pair.agree(async (api) => {
      const { path } = await fill(api);
      const { url, tls } = api.server;
      const target = `${url.replace("https", "wss")}${path}?watch=1&fieldSelector=metadata.name=b`;
      const socket = new WebSocket(target, { ...tls, origin: "https://localhost" });
      const [data, isBinary] = await once(socket, "message");
      socket.terminate();
      api.note("event", [isBinary, JSON.parse(data)]);
    }));
});

test("after a restart, a watch from an earlier version gets a 410 within the stream", ({ skip }) => {
  skip(pair.servers.proa.cluster === undefined, "it restarts the built executable");
  return pair.agree(async (api) => {
    const { path, versions } = await fill(api);
    const { cluster, name } = api.server;
    await (name === "proa" ? cluster.kill() : cluster.stop("apiserver", "SIGKILL"));
    await cluster.start(name === "proa" ? [] : ["apiserver"]);
    api.server.agent.destroy();
    using watch = await openWatch(api, `${path}?watch=1&resourceVersion=${versions[0]}`);
    const [{ type, object }, ...rest] = await watch.until();
    api.note("end", [watch.response.statusCode, type, object.code, object.reason, object.message.slice(0, 25), rest]);
    await api.get(`${path}?resourceVersion=${versions[1]}&resourceVersionMatch=Exact`);
  });
});
