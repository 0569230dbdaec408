import { afterAll, describe } from "vitest";
import { aggregationCases } from "./custom/aggregation.suite.ts";
import { applyCases } from "./custom/apply.suite.ts";
import { definitionCases } from "./custom/definitions.suite.ts";
import { ratchetingCases } from "./custom/ratcheting.suite.ts";
import { closeExtensionServers } from "./custom/setup.ts";
import { tableCases } from "./custom/tables.suite.ts";
import { versionCases } from "./custom/versions.suite.ts";
import { writeCases } from "./custom/writes.suite.ts";
import { usePair } from "./support/pair.ts";

const pair = usePair();
afterAll(closeExtensionServers);

describe("custom resources:", () => writeCases(pair));
describe("server-side apply:", () => applyCases(pair));
describe("ratcheting:", () => ratchetingCases(pair));
describe("tables:", () => tableCases(pair));
describe("versions:", () => versionCases(pair));
describe("definitions:", () => definitionCases(pair));
describe("aggregation:", () => aggregationCases(pair));
