import type { Strategy } from "../apiserver/registry/strategy.ts";
import { policyStrategy } from "./admission-registration/policy.ts";
import { policyBindingStrategy } from "./admission-registration/policy-binding.ts";
import { mutatingWebhooksStrategy, validatingWebhooksStrategy } from "./admission-registration/webhooks.ts";

export const admissionRegistrationStrategies: Strategy[] = [
  mutatingWebhooksStrategy,
  validatingWebhooksStrategy,
  policyStrategy,
  policyBindingStrategy,
];
