import { describe } from "vitest";
import { auditSuite } from "./security/audit.suite.ts";
import { authenticationSuite } from "./security/authentication.suite.ts";
import { authorizationSuite } from "./security/authorization.suite.ts";
import { flowControlSuite } from "./security/flow-control.suite.ts";
import { setUp } from "./security/setup.ts";
import { usePair } from "./support/pair.ts";

const setup = await setUp();
const pair = usePair(setup.settings, setup);

describe("authentication", () => authenticationSuite(pair, setup));
describe("authorization", () => authorizationSuite(pair));
describe("audit", () => auditSuite(pair));
describe("flow control", () => flowControlSuite(pair));
