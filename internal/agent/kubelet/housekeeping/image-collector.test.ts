import { statfs } from "node:fs/promises";
import { expect, test, vi } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { readKubeletArguments } from "../../../config/kubelet-arguments.ts";
import { silentLogger } from "../../../log/logger.ts";
import { ImageCollector } from "./image-collector.ts";

vi.mock("node:fs/promises", async (original) => ({ ...(await original()), statfs: vi.fn() }));
const { signal } = new AbortController();

/** Each image takes 4% of the disk. */
function open(ids, args = []) {
  const node = { images: new Set(ids), running: [], pods: [], otherPercent: 0, clock: new FakeClock() };
  statfs.mockImplementation(async () => ({ blocks: 100, bavail: 100 - node.otherPercent - 4 * node.images.size }));
  const imageOf = (id) => ({
    id,
    repoTags: [`docker.io/library/${id}:latest`],
    repoDigests: [],
    pinned: id === "pinned",
  });
  const cri = {
    listImages: async () => ({ images: [...node.images].map(imageOf) }),
    listContainers: async () => ({ containers: node.running.map((imageRef) => ({ imageRef })) }),
    imageFsInfo: async () => ({ imageFilesystems: [{ fsId: { mountpoint: "/images" } }] }),
    status: async () => ({ info: { config: '{"sandboxImage":"pause"}' } }),
    removeImage: vi.fn(async ({ image }) => node.images.delete(image.image)),
  };
  const deps = {
    runtime: { cri },
    config: { containerRuntimeEndpoint: "/other.sock", kubelet: readKubeletArguments(args) },
    clock: node.clock,
    log: silentLogger,
  };
  return Object.assign(node, { cri, collector: new ImageCollector(deps, { list: () => node.pods }, () => {}) });
}

test("from the high threshold to the low one, the least recently used go first", async () => {
  const node = open(["recent", "earlier", "never"]);
  node.otherPercent = 72;
  for (const running of [["recent", "earlier"], ["recent"], []]) {
    node.running = running;
    expect(await node.collector.collect(signal)).toBeUndefined();
    await node.clock.advance(1000);
  }
  expect(node.images.size).toBe(3);
  node.otherPercent = 73;
  expect(await node.collector.collect(signal)).toBeUndefined();
  expect([...node.images]).toEqual(["recent"]);
});

test("an image stays that is pinned, used, about to be used, or new", async () => {
  const node = open(["pinned", "used", "awaited", "finished", "spare"]);
  const podWith = (image, phase) => ({ spec: { containers: [{ image }] }, status: { phase } });
  Object.assign(node, { running: ["used"], pods: [podWith("awaited", "Pending"), podWith("finished", "Failed")] });
  await node.collector.reclaim(signal);
  node.images.add("new");
  node.otherPercent = 80;
  expect(await node.collector.collect(signal)).toBe(96);
  expect([...node.images]).toEqual(["pinned", "used", "awaited", "new"]);
  await node.clock.advance(120_000);
  await node.collector.collect(signal);
  expect([...node.images]).toEqual(["pinned", "used", "awaited"]);
});

test("a failed removal does not end the round, and an image that is asked for meanwhile stays", async () => {
  const node = open(["stuck", "asked", "spare"]);
  node.cri.removeImage.mockImplementationOnce(async () => {
    node.collector.ledger.onUsed("asked", node.clock.monotonicMs());
    throw new Error("busy");
  });
  await node.collector.reclaim(signal);
  expect([...node.images]).toEqual(["stuck", "asked"]);
});

test("an image goes after its maximum age unused, though the thresholds are off", async () => {
  const node = open(["pause", "spare", "used"], ["image-maximum-gc-age=1h", "image-gc-high-threshold=100"]);
  Object.assign(node, { running: ["used"], otherPercent: 88 });
  await node.collector.collect(signal);
  expect(node.images.size).toBe(3);
  await node.clock.advance(3_600_001);
  node.running = [];
  await node.collector.collect(signal);
  expect([...node.images]).toEqual(["pause", "used"]);
});
