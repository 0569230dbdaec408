import { describe } from "vitest";
import { applySuite } from "./patch/apply.suite.ts";
import { managedFieldsSuite } from "./patch/managed-fields.suite.ts";
import { patchesSuite } from "./patch/patches.suite.ts";
import { randomSuite } from "./patch/random.suite.ts";
import { usePair } from "./support/pair.ts";

const pair = usePair();

describe("patches", () => patchesSuite(pair));
describe("server-side apply", () => applySuite(pair));
describe("managedFields", () => managedFieldsSuite(pair));
describe("random sequences", () => randomSuite(pair));
