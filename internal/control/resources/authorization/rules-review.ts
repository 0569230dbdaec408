import { SELF_SUBJECT_RULES_REVIEWS, type SelfSubjectRulesReview } from "../../../api/generated/authorization-v1.ts";
import { badRequestError } from "../../../api/status.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { answered } from "./answered.ts";

export const rulesReviewStrategy: Strategy<SelfSubjectRulesReview> = {
  resource: SELF_SUBJECT_RULES_REVIEWS,
  async answer({ spec }, { cluster, user }) {
    const { namespace } = spec;
    if (!namespace) throw badRequestError("spec.namespace must name the namespace to list the rules for");
    const found = cluster.authorization.authorizers.map((it) => it.rulesOf(cluster, user, namespace));
    const rules = found.flatMap((it) => it.rules);
    const status = {
      resourceRules: rules.filter((rule) => rule.resources).map(({ nonResourceURLs: _, ...rule }) => rule),
      nonResourceRules: rules.flatMap(({ verbs, nonResourceURLs }) =>
        nonResourceURLs ? { verbs, nonResourceURLs } : [],
      ),
      incomplete: found.some(({ isIncomplete }) => isIncomplete),
      evaluationError: found.flatMap(({ error }) => error ?? []).join("; "),
    };
    return answered(SELF_SUBJECT_RULES_REVIEWS, { metadata: {}, spec: {}, status });
  },
};
