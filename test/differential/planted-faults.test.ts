import { afterEach, expect, test, vi } from "vitest";
import { statefulSetStrategy } from "../../internal/control/resources/apps/stateful-set.ts";
import { configMapStrategy } from "../../internal/control/resources/core/config-map.ts";
import { limitRangeStrategy } from "../../internal/control/resources/core/limit-range.ts";
import { runGeneratedCases } from "./support/generated-cases.ts";
import { usePair } from "./support/pair.ts";
import { ALL_SEEDS } from "./support/seeds.ts";

// From source, so that a strategy can be changed while it serves.
const pair = usePair({}, { fromSource: true });
afterEach(() => vi.restoreAllMocks());

const withoutErrorsAt =
  (field: RegExp) =>
  (real) =>
  (...args) =>
    real(...args).filter((error) => !field.test(error.field));

test.for([
  {
    fault: "a rule is lost",
    strategy: configMapStrategy,
    part: "validate",
    plant: withoutErrorsAt(/^binaryData/),
    reported: /^POST .*binaryData.*\n +upstream 422, proa 201/,
  },
  {
    fault: "a fixed field can be changed",
    strategy: statefulSetStrategy,
    part: "validateUpdate",
    plant: withoutErrorsAt(/^spec$/),
    reported: /^PUT .*\n +upstream 422, proa 200/,
  },
  {
    fault: "a default is wrong",
    strategy: limitRangeStrategy,
    part: "setDefaults",
    plant: (real) => (object) => {
      real(object);
      for (const limit of object.spec?.limits ?? []) limit.defaultRequest &&= limit.max;
    },
    reported: /defaultRequest.*: upstream/,
  },
])("the generated cases notice when $fault", async ({ strategy, part, plant, reported }) => {
  const real = strategy[part];
  vi.spyOn(strategy, part).mockImplementation(plant(real));
  const seeds = ALL_SEEDS.find(({ resource }) => resource === strategy.resource);
  const { disagreements } = await pair.compare((api) => runGeneratedCases(api, seeds, 1), { furtherRuns: 0 });
  expect(disagreements).toContainEqual(expect.stringMatching(reported));
});
