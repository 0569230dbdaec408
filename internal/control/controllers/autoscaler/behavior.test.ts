import { expect, test } from "vitest";
import { planStep, pruneHistory } from "./behavior.ts";

const NOW_MS = 10_000_000;
/** By how many seconds ago. */
const entries = (byAge = {}) =>
  Object.entries(byAge)
    .reverse()
    .map(([seconds, replicas]) => ({ atMs: NOW_MS - seconds * 1000, replicas }));
const pods = (value) => ({ type: "Pods", value, periodSeconds: 60 });
const percent = (value) => ({ type: "Percent", value, periodSeconds: 60 });
const up = (rules) => ({ scaleUp: rules, scaleDown: {} });
const down = (rules) => ({ scaleUp: {}, scaleDown: { stabilizationWindowSeconds: 0, ...rules } });

test.each([
  ["without a behaviour, it at most doubles", { wish: 50 }, "20 ReadyForNewScale ScaleUpLimit"],
  ["or goes to four", { current: 1, wish: 9 }, "4 ReadyForNewScale ScaleUpLimit"],
  ["keeps to the maximum", { current: 90, wish: 500 }, "100 ReadyForNewScale TooManyReplicas"],
  ["keeps to the minimum", { wish: 0 }, "1 ReadyForNewScale TooFewReplicas"],
  [
    "shrinks to the highest wish of five minutes",
    { wish: 2, wishes: { 300: 10, 299: 7 } },
    "7 ScaleDownStabilized DesiredWithinRange",
  ],
  [
    "grows to the lowest wish of its window",
    { wish: 30, wishes: { 70: 10, 50: 12 }, behavior: up({ stabilizationWindowSeconds: 60 }) },
    "12 ScaleUpStabilized DesiredWithinRange",
  ],
  [
    "an old high wish never makes it grow",
    { wish: 2, wishes: { 5: 30 }, behavior: up({}) },
    "10 ScaleDownStabilized DesiredWithinRange",
  ],
  [
    "the boldest policy holds",
    { wish: 50, behavior: up({ policies: [pods(2), percent(31)] }) },
    "14 ReadyForNewScale ScaleUpLimit",
  ],
  [
    "or the most careful",
    { wish: 1, behavior: down({ policies: [pods(2), percent(50)], selectPolicy: "Min" }) },
    "8 ReadyForNewScale ScaleDownLimit",
  ],
  [
    "steps within the period count",
    { wish: 50, changes: { 60: 5, 30: 3, 10: -1 }, behavior: up({ policies: [pods(4)] }) },
    "12 ReadyForNewScale ScaleUpLimit",
  ],
  [
    "a spent policy does not turn it back",
    { wish: 50, changes: { 1: 8 }, behavior: up({ policies: [pods(4)] }) },
    "10 ReadyForNewScale ScaleUpLimit",
  ],
  [
    "a direction can be turned off",
    { wish: 1, behavior: down({ policies: [pods(2)], selectPolicy: "Disabled" }) },
    "10 ReadyForNewScale ScaleDownLimit",
  ],
])("%s", (_name, { current = 10, wish, wishes, changes, behavior }, expected) => {
  const history = { wishes: entries(wishes), changes: entries(changes) };
  const moment = { current, history, nowMs: NOW_MS, downscaleStabilizationMs: 300_000 };
  expect(Object.values(planStep({ maxReplicas: 100, behavior }, wish, moment)).join(" ")).toBe(expected);
});

test("the history keeps only what a window can still reach", () => {
  const history = { wishes: entries({ 3600: 9, 30: 2, 15: 2, 0: 3 }), changes: entries({ 4000: 1, 5: 1 }) };
  expect(pruneHistory(history, NOW_MS, 0)).toEqual({ wishes: entries({ 15: 2, 0: 3 }), changes: entries({ 5: 1 }) });
});
