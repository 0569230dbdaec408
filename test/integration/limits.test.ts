import { connect } from "node:tls";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { FakeClock } from "../../internal/clock/fake.ts";
import { STALL_LIMIT_MS } from "../../internal/control/apiserver/http/watch-stream.ts";
import { openTestApiServer, type TestApiServer } from "../support/api-server.ts";

const clock = new FakeClock(Date.now());
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const REVISIONS = "/apis/apps/v1/namespaces/default/controllerrevisions";
const MIB = 1024 * 1024;
const YAML = { "content-type": "application/yaml" };
const DAY_MS = 86_400_000;

let api: TestApiServer;
beforeAll(async () => {
  api = await openTestApiServer({ clock });
});
afterEach(() => expect(api.logLines.filter((line) => /error/i.test(line))).toEqual([]));
afterAll(() => api[Symbol.asyncDispose]());

const nested = (depth, open = "[", close = "]") => `${open.repeat(depth)}1${close.repeat(depth)}`;
const withData = (text) => `{"metadata":{"name":"a"},"data":{"a":${text}}}`;
const aliases = Array.from({ length: 12 }, (_, n) => `  a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n");
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const withMetadata = (metadata) => ({ metadata: { name: "a", ...metadata } });

test.for([
  ["a body past 3 MiB", CONFIG_MAPS, withData(`"${"x".repeat(3 * MIB)}"`), 413],
  ["an object past 1.5 MiB", REVISIONS, withData(`"${"x".repeat(2 * MIB)}"`), 413],
  ["deep lists", REVISIONS, withData(nested(1_000_000)), 400],
  ["deep objects", REVISIONS, withData(nested(400_000, '{"a":', "}")), 400],
  ["deep YAML", REVISIONS, `data: ${nested(1_000_000)}`, 400, YAML],
  ["YAML aliases that multiply", REVISIONS, `data:\n  a0: &a0 x\n${aliases}`, 400, YAML],
  ["a huge exponent", "/api/v1/namespaces/default/resourcequotas", { spec: { hard: { cpu: "1e999999999" } } }, 400],
  [
    "200,000 bad keys",
    CONFIG_MAPS,
    withMetadata({ labels: Object.fromEntries(many(200_000, (n) => [`!${n}`, ""])) }),
    422,
  ],
  ["90,000 bad finalizers", CONFIG_MAPS, withMetadata({ finalizers: many(90_000, () => "!") }), 422],
  [
    "500,000 empty containers",
    "/api/v1/namespaces/default/podtemplates",
    { ...withMetadata({}), template: { spec: { containers: many(500_000, () => ({})) } } },
    413,
  ],
  ["a name that would make a pattern backtrack", CONFIG_MAPS, withMetadata({ name: `${"a.".repeat(500_000)}!` }), 422],
])("%s is refused", async ([, path, body, code, headers]) => {
  const { status, json } = await api.request("POST", path, { body, headers });
  expect(status, json.message.slice(0, 200)).toBe(code);
  expect(JSON.stringify(json).length).toBeLessThan(MIB);
});

test("200,000 unknown fields make a header that clients can read", async () => {
  const body = { ...withMetadata({}), ...Object.fromEntries(many(200_000, (n) => [`\n${n}`, 0])) };
  const { status, headers } = await api.request("POST", `${CONFIG_MAPS}?dryRun=All`, { body });
  expect([status, headers.warning.length < 8192]).toEqual([201, true]);
});

/** A watch over a socket of its own, which reads only when told to. */
async function openRawWatch(query) {
  const { serverCa, admin } = api.certificates;
  const port = Number(new URL(api.url).port);
  const socket = connect({
    host: "127.0.0.1",
    port,
    ca: serverCa.certificate,
    cert: admin.certificate,
    key: admin.key,
  });
  socket.on("error", () => {});
  socket.write(`GET ${CONFIG_MAPS}?watch=1&${query} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n`);
  await new Promise((resolve) => socket.once("readable", resolve));
  return socket;
}

const openWatches = async () =>
  Number(
    /^apiserver_longrunning_requests\{.*"configmaps".*\} (\d+)$/m.exec((await api.request("GET", "/metrics")).text)[1],
  );

test("a watch's time-out may be past setTimeout's range, and ignores the wall clock", async () => {
  const socket = await openRawWatch(`timeoutSeconds=${(30 * DAY_MS) / 1000}`);
  socket.resume();
  clock.step(60 * DAY_MS);
  await clock.advance(1000);
  clock.step(-60 * DAY_MS);
  expect(await openWatches()).toBe(1);
  socket.destroy();
  await expect.poll(openWatches).toBe(0);
});

test("a watcher that stops reading is dropped, not buffered", async () => {
  const socket = await openRawWatch("timeoutSeconds=3600");
  await api.request("POST", CONFIG_MAPS, { body: { metadata: { name: "large" } } });
  for (let round = 0; round < 64; round++) {
    const body = { metadata: { name: "large" }, data: { text: `${round}`.padEnd(1_000_000) } };
    await api.request("PUT", `${CONFIG_MAPS}/large`, { body });
  }
  expect(await openWatches()).toBe(1);
  await clock.advance(STALL_LIMIT_MS);
  await expect.poll(openWatches).toBe(0);
  socket.destroy();
});
