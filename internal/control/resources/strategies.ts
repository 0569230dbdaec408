import type { Strategy } from "../apiserver/registry/strategy.ts";
import { accessStrategies } from "./access.ts";
import { admissionRegistrationStrategies } from "./admission-registration.ts";
import { clusterStrategies } from "./cluster.ts";
import { coreStrategies } from "./core.ts";
import { extensionStrategies } from "./extensions.ts";
import { metricsStrategies } from "./metrics/strategies.ts";
import { workloadStrategies } from "./workloads.ts";

/** Every built-in kind. One that is not here is not served, and discovery does not list it. */
export const STRATEGIES: readonly Strategy[] = [
  ...coreStrategies,
  ...workloadStrategies,
  ...accessStrategies,
  ...clusterStrategies,
  ...admissionRegistrationStrategies,
  ...extensionStrategies,
  ...metricsStrategies,
];
