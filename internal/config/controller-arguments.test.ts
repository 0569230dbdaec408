import { expect, test } from "vitest";
import { readControllerArguments } from "./controller-arguments.ts";

test("reads upstream's settings, of which the last given holds", () => {
  const texts = [
    "node-monitor-grace-period=1h",
    "--node-monitor-grace-period=1m30s",
    "horizontal-pod-autoscaler-tolerance=.05",
    "node-cidr-mask-size-ipv4=22",
  ];
  const expected = { nodeGraceMs: 90_000, autoscalerTolerance: 0.05, nodePrefixLength: 22, maxTerminatedPods: 12_500 };
  expect(readControllerArguments(texts)).toMatchObject(expected);
});

test.each([
  [[], { "*": true }],
  [
    ["controllers=*,-endpoint", "controllers=-job-controller"],
    { "*": true, "endpoints-controller": false, "job-controller": false },
  ],
  [["controllers=podgc,-podgc"], { "*": false, "pod-garbage-collector-controller": true }],
])("switches controllers by %j", (texts, expected) => {
  expect(Object.fromEntries(readControllerArguments(texts).switches)).toEqual(expected);
});

test.each([
  ["pod-eviction-timeout=1m", "pod-eviction-timeout is not supported"],
  ["node-eviction-rate", "node-eviction-rate has no value"],
  ["node-monitor-grace-period=40", 'node-monitor-grace-period cannot be "40"'],
  ["horizontal-pod-autoscaler-sync-period=0s", "give 100ms or more"],
  ["node-eviction-rate=-1", "give a number of 0 or more"],
  ["node-cidr-mask-size=32", "give a prefix length"],
  ["controllers=*,-constructor", 'controllers cannot be "-constructor"'],
])("refuses %s", (text, message) => {
  expect(() => readControllerArguments([text])).toThrow(message);
});
