import { expect, test, vi } from "vitest";
import { NodeCache } from "./cache.ts";
import { NodeAnswers } from "./node-answers.ts";
import { podInfoOf } from "./pod-info.ts";

const nodeOf = (name, labels = {}) => ({ metadata: { name, labels }, spec: {}, status: {} });
const pod = { metadata: { uid: "1" }, spec: { containers: [] }, status: {} };

function start() {
  const [cache, answers] = [new NodeCache(), new NodeAnswers()];
  for (const name of ["a", "b"]) cache.setNode(nodeOf(name));
  const ask = vi.fn(({ node, load }) => `${node.metadata.name}${node.metadata.labels.mark ?? ""}${load.pods.size}`);
  return { cache, answers, ask, all: (question = "") => cache.nodes().map(answers.to(question, ask)) };
}

test("only a node that has changed is asked again", () => {
  const { cache, ask, all } = start();
  expect([all(), all(), ask.mock.calls.length]).toEqual([["a0", "b0"], ["a0", "b0"], 2]);
  cache.setPod(podInfoOf(pod), "a");
  expect([all(), ask.mock.calls.length]).toEqual([["a1", "b0"], 3]);
  cache.setNode(nodeOf("b", { mark: "!" }));
  cache.removePod(pod);
  expect([all(), ask.mock.calls.length]).toEqual([["a0", "b!0"], 5]);
  expect([all("another"), all(), ask.mock.calls.length]).toEqual([["a0", "b!0"], ["a0", "b!0"], 7]);
});

test("a new node does not get the answer of one that has gone", () => {
  const { cache, all } = start();
  all();
  cache.removeNode("a");
  cache.setNode(nodeOf("c"));
  expect(all()).toEqual(["b0", "c0"]);
});

test("a trial's copy of a node is asked each time, and leaves the node's answer alone", () => {
  const { cache, answers, ask, all } = start();
  all();
  const [original] = cache.nodes();
  const trial = { ...original, load: original.load.copy() };
  trial.load.add(podInfoOf(pod));
  expect([answers.to("", ask)(trial), all()]).toEqual(["a1", ["a0", "b0"]]);
});
