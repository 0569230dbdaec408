import { describe } from "vitest";
import { escalationSuite } from "./access/escalation.suite.ts";
import { identitySuite } from "./access/identity.suite.ts";
import { matrixSuite } from "./access/matrix.suite.ts";
import { nodeAuthorizerSuite } from "./access/node-authorizer.suite.ts";
import { nodeRestrictionSuite } from "./access/node-restriction.suite.ts";
import { rbacSuite } from "./access/rbac.suite.ts";
import { tokensSuite } from "./access/tokens.suite.ts";
import { usePair } from "./support/pair.ts";

const pair = usePair();

describe("identity", () => identitySuite(pair));
describe("RBAC", () => rbacSuite(pair));
describe("the matrix of identities", () => matrixSuite(pair));
describe("escalation", () => escalationSuite(pair));
describe("tokens", () => tokensSuite(pair));
describe("the Node authorizer", () => nodeAuthorizerSuite(pair));
describe("NodeRestriction", () => nodeRestrictionSuite(pair));
