import { expect, test } from "vitest";
import { applyMergePatch } from "../../../internal/control/apiserver/patch/merge-patch.ts";
import { fuzz } from "./fuzz.ts";
import { TEXT } from "./text.ts";
import { TREE } from "./tree.ts";

const unwatched = { begin() {} };
const failuresOf = (run, more = {}) =>
  fuzz({ name: "planted", mutator: TEXT, seeds: ["a=1"], run, ...more }, unwatched).then((all) => all.join("\n"));

test("a crash is reported with its seed and input", async () => {
  expect(await failuresOf((text) => text.split("=")[1].trim())).toMatch(/TypeError.*PROA_TEST_SEED=\d+.*: "/s);
});

test("a refusal passes, unless it only wraps a crash", async () => {
  const refusing = (message) => (text) => {
    if (text !== "a=1") throw new Error(message);
  };
  expect(await failuresOf(refusing("bad: no pair"), { refusals: [/^bad/] })).toBe("");
  expect(await failuresOf(refusing("bad: x is not a function"), { refusals: [/^bad/] })).toContain("throws");
});

test("quadratic time is reported", async () => {
  let runs = 0;
  const spin = ({ length }) => {
    if (length < 16_000 || ++runs > 6) return;
    const start = process.threadCpuUsage();
    const spentMs = () => Object.values(process.threadCpuUsage(start)).reduce((a, b) => a + b) / 1000;
    while (spentMs() < 10 * (length / 16_384) ** 2);
  };
  expect(await failuresOf(spin)).toContain("super-linear");
});

test("a polluted prototype is reported", async () => {
  const careless = (patch) => {
    if (JSON.stringify(applyMergePatch({}, patch))?.includes("__proto__")) Object.prototype.polluted = 1;
  };
  const failures = await failuresOf(careless, { mutator: TREE, seeds: [{ a: { b: 1 } }] });
  delete Object.prototype.polluted;
  expect(failures).toContain("pollutes");
});
