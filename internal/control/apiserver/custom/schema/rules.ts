/** All that needs CEL. Reach it through `engines.ts`. */

export { checkRules } from "./check-rules.ts";
export { compileRules } from "./compile-rules.ts";
export { RuleRunner } from "./run-rules.ts";
