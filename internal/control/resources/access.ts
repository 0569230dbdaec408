import type { Strategy } from "../apiserver/registry/strategy.ts";
import { selfSubjectReviewStrategy, tokenReviewStrategy } from "./authentication/reviews.ts";
import { accessReviewStrategies } from "./authorization/access-reviews.ts";
import { rulesReviewStrategy } from "./authorization/rules-review.ts";
import { bindingStrategies } from "./rbac/bindings.ts";
import { roleStrategies } from "./rbac/roles.ts";

/** The kinds that say who may do what, and those that ask. */
export const accessStrategies: Strategy[] = [
  ...roleStrategies,
  ...bindingStrategies,
  tokenReviewStrategy,
  selfSubjectReviewStrategy,
  ...accessReviewStrategies,
  rulesReviewStrategy,
];
