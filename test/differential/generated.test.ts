import { expect, test } from "vitest";
import { apiVersionOf } from "../../internal/api/object.ts";
import { RESOURCE_FACTS } from "../../internal/api/schema.ts";
import { runGeneratedCases, WRONG_TYPE } from "./support/generated-cases.ts";
import { usePair } from "./support/pair.ts";
import { ALL_SEEDS } from "./support/seeds.ts";

const pair = usePair();
const nameOf = (resource) => `${resource.kind} ${apiVersionOf(resource)}`;
const agreed = new Map();

test.for(ALL_SEEDS.map((seeds) => [nameOf(seeds.resource), seeds]))(
  "kind %s",
  { timeout: 1_800_000 },
  async ([name, seeds]) => {
    agreed.set(name, await pair.agree((api) => runGeneratedCases(api, seeds)));
  },
);

test("the cases are many, cover every kind, and are mostly about rules", () => {
  const isAccepted = ({ outcome }) => outcome.code < 300;
  for (const [verb, method] of Object.entries({ create: "POST", update: "PUT" })) {
    const lacking = RESOURCE_FACTS.filter(({ verbs }) => verbs.includes(verb))
      .map(nameOf)
      .filter((name) => !agreed.get(name)?.some((step) => step.request.method === method && isAccepted(step)));
    expect(lacking, `kinds with no accepted ${verb}`).toEqual([]);
  }
  const steps = [...agreed.values()].flat();
  const refused = steps.filter((step) => !isAccepted(step));
  const forRules = refused.filter(({ request }) => !request.label.startsWith(WRONG_TYPE));
  console.info(`${steps.length} cases agree; ${refused.length} are refusals, ${forRules.length} of them for a rule`);
  expect(steps.length).toBeGreaterThanOrEqual(5000);
  expect(forRules.length).toBeGreaterThanOrEqual(refused.length / 2);
});
