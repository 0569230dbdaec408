/**
 * The Common Expression Language, as Kubernetes 1.34 has it. Load it with `await import()`: it brings RE2 along.
 *
 *     const self = objectType("Spec", { names: listType({ ...STRING, maxSize: 63 }, { maxSize: 10 }) });
 *     const { program, error } = compile("self.names.all(n, n != '')", { variables: { self } });
 *     program.type; program.estimateCost(); program.evaluate({ self: { names: ["a"] } });
 */

export type { SizeLookup } from "./cost/estimator.ts";
export { PER_CALL_COST_LIMIT, PER_OBJECT_COST_BUDGET } from "./cost/limits.ts";
export {
  type Compilation,
  compile,
  type Environment,
  type Evaluation,
  maxSizeAt,
  type Program,
} from "./environment.ts";
export * from "./library/authorizer-values.ts";
export { QUANTITY, quantityValue } from "./library/quantity.ts";
export { SEMVER, semverValue } from "./library/semver.ts";
export * from "./types.ts";
export { CelList, CelMap, EntryMap, listOf } from "./values/collections.ts";
export { fromJson } from "./values/json.ts";
export { Duration, parseDuration, parseTimestamp, Timestamp } from "./values/time.ts";
export { Failure, fail, Optional, typeNameOf, Uint, type Value } from "./values/values.ts";
