import { SELF_SUBJECT_RULES_REVIEWS, type SelfSubjectRulesReview } from "../../../api/generated/authorization-v1.ts";
import { badRequestError } from "../../../api/status.ts";
import { nodeNameOf } from "../../../api/user.ts";
import { rbacOf } from "../../apiserver/authz/rbac.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { answered } from "./answered.ts";

export const rulesReviewStrategy: Strategy<SelfSubjectRulesReview> = {
  resource: SELF_SUBJECT_RULES_REVIEWS,
  async answer({ spec }, { cluster, user }) {
    if (!spec.namespace) throw badRequestError("spec.namespace must name the namespace to list the rules for");
    const { rules, error } = cluster.shared(rbacOf).rulesOfUser(user, spec.namespace);
    const incomplete = nodeNameOf(user) !== undefined;
    const problems = [incomplete && "a node's rights depend on its pods, and cannot be listed", error];
    const status = {
      resourceRules: rules.filter((rule) => rule.resources).map(({ nonResourceURLs: _, ...rule }) => rule),
      nonResourceRules: rules.flatMap(({ verbs, nonResourceURLs }) =>
        nonResourceURLs ? { verbs, nonResourceURLs } : [],
      ),
      incomplete,
      evaluationError: problems.filter(Boolean).join("; "),
    };
    return answered(SELF_SUBJECT_RULES_REVIEWS, { metadata: {}, spec: {}, status });
  },
};
