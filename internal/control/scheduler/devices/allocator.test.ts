import { expect, test } from "vitest";
import { seededRandom } from "../../../../test/support/seeded-random.ts";
import { allocate } from "./allocator.ts";
import { devicesFor } from "./pools.ts";
import { Selectors } from "./selectors.ts";

const NODE = { metadata: { name: "n" } };

function sliceOf(name, devices, pool = {}) {
  const spec = {
    driver: "d",
    nodeName: "n",
    pool: { name: "p", generation: 1, resourceSliceCount: 1, ...pool },
    devices,
  };
  return { metadata: { name }, spec };
}

function run(claims, slices, { taken = new Set(), isOutOfTime = () => false } = {}) {
  const devices = devicesFor(NODE, { ofNode: (name) => (name ? slices : []), ofPool: () => slices });
  const deps = {
    classOf: () => ({ spec: {} }),
    selectors: new Selectors(),
    isTaken: (id) => taken.has(id),
    isOutOfTime,
  };
  const asked = claims.map((each) => ({ metadata: { name: "c" }, spec: { devices: each } }));
  return allocate(asked, devices, deps);
}

const request = (name, exactly = {}) => ({ name, exactly: { deviceClassName: "any", ...exactly } });
const numbered = (count, attributesOf = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({ name: `d${index}`, attributes: attributesOf(index) }));
const ALL = { requests: [request("r", { allocationMode: "All" })] };

test.each([
  ["all of none", ALL, [sliceOf("a", [])], "cannot allocate all claims"],
  ["all of more than a claim can hold", ALL, [sliceOf("a", numbered(33))], "cannot allocate all claims"],
  ["all of half a pool", ALL, [sliceOf("a", numbered(1), { resourceSliceCount: 2 })], "while a pool is being updated"],
  [
    "one of a pool that lists it twice",
    { requests: [request("r")] },
    ["a", "b"].map((name) => sliceOf(name, numbered(1), { resourceSliceCount: 2 })),
    "pool d/p lists a device twice",
  ],
])("%s is refused", (_, claim, slices, reason) => {
  expect(run([claim], slices).reason).toContain(reason);
});

test("a node with one device too few is refused without a search", () => {
  const claims = Array.from({ length: 17 }, () => ({ requests: [request("r")] }));
  expect(run(claims, [sliceOf("a", numbered(16))], { isOutOfTime: () => true })).toEqual({
    reason: "cannot allocate all claims",
  });
});

test("a search without end is given up", () => {
  const devices = numbered(64, (index) => ({ group: { int: index % 2 } }));
  const selectors = [{ cel: { expression: 'device.attributes["d"].group == 0' } }];
  const claims = [
    { requests: [request("r", { count: 20, selectors })] },
    { requests: [request("r", { count: 13, selectors })] },
  ];
  let reads = 0;
  const outcome = run([...claims, { requests: [request("r")] }], [sliceOf("a", devices)], {
    isOutOfTime: () => ++reads > 3,
  });
  expect(outcome).toEqual({ reason: "timed out trying to allocate devices" });
});

test("on 500 seeded nodes, devices are found exactly when trying every assignment finds some", () => {
  const random = seededRandom(1);
  const upTo = (count) => Math.floor(random() * count);
  const verdicts = new Set();
  for (let round = 0; round < 500; round++) {
    const devices = numbered(2 + upTo(4), () => ({ kind: { int: upTo(2) }, numa: { int: upTo(2) } }));
    const taken = new Set(devices.filter(() => upTo(6) === 0).map(({ name }) => `d/p/${name}`));
    const wishes = Array.from({ length: 1 + upTo(3) }, () => ({
      count: 1 + upTo(2),
      notKind: upTo(3),
      isNear: upTo(2) > 0,
    }));
    const isValid = (owners) => {
      const got = (index) => devices.filter((_, at) => owners[at] === index);
      const near = wishes.flatMap(({ isNear }, index) => (isNear ? got(index) : []));
      const fits = ({ name, attributes }, { notKind }) => attributes.kind.int !== notKind && !taken.has(`d/p/${name}`);
      const isMet = (wish, index) => got(index).length === wish.count && got(index).every((it) => fits(it, wish));
      return wishes.every(isMet) && new Set(near.map(({ attributes }) => attributes.numa.int)).size <= 1;
    };
    const exists = (owners) =>
      owners.length === devices.length ? isValid(owners) : [-1, ...wishes.keys()].some((it) => exists([...owners, it]));

    const requests = wishes.map(({ count, notKind }, index) =>
      request(`${index}`, { count, selectors: [{ cel: { expression: `device.attributes["d"].kind != ${notKind}` } }] }),
    );
    const near = requests.filter((_, index) => wishes[index].isNear).map(({ name }) => name);
    const constraints = near.length > 0 ? [{ requests: near, matchAttribute: "d/numa" }] : [];
    const results = run([{ requests, constraints }], [sliceOf("a", devices)], { taken }).allocations?.[0].devices
      .results;
    const owners = devices.map(({ name }) => Number(results?.find(({ device }) => device === name)?.request ?? -1));
    expect(isValid(owners), `round ${round}`).toBe(exists([]));
    expect(results === undefined || isValid(owners), `round ${round}`).toBe(true);
    verdicts.add(results === undefined);
  }
  expect(verdicts.size).toBe(2);
});
