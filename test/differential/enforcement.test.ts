import { describe } from "vitest";
import { answersSuite } from "./enforcement/answers.suite.ts";
import { callingSuite } from "./enforcement/calling.suite.ts";
import { matchingSuite } from "./enforcement/matching.suite.ts";
import { mutationSuite } from "./enforcement/mutation.suite.ts";
import { policiesSuite } from "./enforcement/policies.suite.ts";
import { usePair } from "./support/pair.ts";

const pair = usePair({ "enable-aggregator-routing": "true" });

// First, so that upstream knows the custom kind by the time that it first looks for a policy's parameters.
describe("matching", () => matchingSuite(pair));
describe("policies", () => policiesSuite(pair));
describe("the answers", () => answersSuite(pair));
describe("mutation", () => mutationSuite(pair));
describe("calling", () => callingSuite(pair));
