import { expect, test } from "vitest";
import { planMirror } from "./mirror-plan.ts";
import { planServiceEndpoints } from "./plan.ts";

const ipOf = (index) => `10.0.${index >> 8}.${index & 255}`;
const metadata = { namespace: "default", name: "web", uid: "1" };
const service = { metadata, spec: { ports: [{ port: 80, protocol: "TCP" }] } };
const podsOf = (count, isReady = (_index) => true) =>
  Array.from({ length: count }, (_, index) => ({
    metadata: { name: `p${index}` },
    spec: { containers: [] },
    status: {
      podIPs: [{ ip: ipOf(index) }],
      conditions: [{ type: "Ready", status: isReady(index) ? "True" : "False" }],
    },
  }));

test("past 1000 addresses, those that are not ready go first, and an annotation says so while it lasts", () => {
  const full = planServiceEndpoints(
    service,
    podsOf(1010, (index) => index >= 20),
    undefined,
    "t",
  );
  const [{ addresses, notReadyAddresses }] = full.subsets;
  expect([addresses.length, notReadyAddresses.length]).toEqual([990, 10]);
  expect(full.metadata.annotations["endpoints.kubernetes.io/over-capacity"]).toBe("truncated");
  expect(planServiceEndpoints(service, podsOf(3), full, "t").metadata.annotations).toEqual({});
});

test("another order of addresses is no reason to write", () => {
  const written = planServiceEndpoints(service, podsOf(3), undefined, "t");
  written.subsets[0].addresses.reverse();
  expect(planServiceEndpoints(service, podsOf(3), written, "u")).toBeUndefined();
});

test("a mirror skips what it cannot hold, splits what is too much for a slice, and then rests", () => {
  const subsetOf = (first, length) => ({
    addresses: Array.from({ length }, (_, index) => ({ ip: ipOf(first + index) })),
  });
  const source = { metadata, subsets: [subsetOf(0, 1005), subsetOf(999, 3), { addresses: [{ ip: "nowhere" }] }] };
  const { create, skipped } = planMirror(source, []);
  expect([create.map(({ endpoints }) => endpoints.length), skipped]).toEqual([[1000, 2], { invalid: 1, surplus: 5 }]);
  expect(planMirror(source, create.toReversed())).toMatchObject({ create: [], update: [], delete: [] });
  const remade = { ...source, metadata: { ...metadata, uid: "2" } };
  expect(planMirror(remade, create)).toMatchObject({ create: { length: 2 }, update: [], delete: create });
});
