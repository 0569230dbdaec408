import { Agent } from "node:https";
import { expect, test } from "vitest";
import { openNetwork, startProa } from "../support/index.ts";
import { openRequest } from "../support/raw-request.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const WATCHERS = 100;
const WRITES = 10_000;
const WRITERS = 32;
const MIB = 1024 * 1024;

test("100 watchers see 10,000 concurrent writes once and in order, while one that has stopped costs little", async () => {
  await using network = await openNetwork();
  const proa = await startProa(await network.addHost(), { flags: ["--disable-agent"] });
  const api = await proa.connect();
  const target = { url: api.url, agent: new Agent(api.tls) };
  const { resourceVersion } = JSON.parse((await api.request("GET", PATH)).body).metadata;
  const watch = (query) => openRequest(target, "GET", `${PATH}?watch=1&resourceVersion=${resourceVersion}&${query}`);
  const memoryMiB = async () =>
    Number(/^process_resident_memory_bytes (\d+)/m.exec((await api.request("GET", "/metrics")).body)[1]) / MIB;

  const stalled = (await watch("")).pause();
  const streams = await Promise.all(Array.from({ length: WATCHERS }, () => watch("labelSelector=counted")));
  const reading = Promise.all(streams.map(readVersions));
  const written = [];
  let started = 0;
  const writer = async () => {
    while (started < WRITES) {
      const metadata = { name: `small-${started++}`, labels: { counted: "yes" } };
      written.push(Number(JSON.parse((await api.request("POST", PATH, { metadata })).body).metadata.resourceVersion));
    }
  };
  await Promise.all(Array.from({ length: WRITERS }, writer));
  const expected = written.sort((a, b) => a - b).join();
  expect((await reading).map((versions) => versions.join() === expected)).toEqual(Array(WATCHERS).fill(true));

  // The first rounds bring garbage to its steady level. Buffered for the stalled watcher, the rest would take 400 MiB.
  let before = 0;
  await api.request("POST", PATH, { metadata: { name: "large" } });
  for (let round = 0; round < 1200; round++) {
    if (round === 400) before = await memoryMiB();
    const large = { metadata: { name: "large" }, data: { text: `${round}`.padEnd(MIB / 2) } };
    expect((await api.request("PUT", `${PATH}/large`, large)).status).toBe(200);
  }
  const after = await memoryMiB();
  console.info(`resident memory went from ${before.toFixed()} to ${after.toFixed()} MiB`);
  expect(after - before).toBeLessThan(250);
  // It is told that it fell behind, or has been dropped by now.
  let received = 0;
  await new Promise((resolve) =>
    stalled
      .on("data", (chunk) => (received += chunk.length))
      .on("error", () => {})
      .on("close", resolve)
      .resume(),
  );
  expect(received).toBeLessThan(64 * MIB);
});

async function readVersions(stream) {
  const versions = [];
  let rest = "";
  for await (const chunk of stream.setEncoding("latin1")) {
    const text = rest + chunk;
    const end = text.lastIndexOf("\n") + 1;
    rest = text.slice(end);
    for (const [, version] of text.slice(0, end).matchAll(/"resourceVersion":"(\d+)"/g)) versions.push(Number(version));
    if (versions.length >= WRITES) break;
  }
  return versions;
}
