import { SELF_SUBJECT_REVIEWS, TOKEN_REVIEWS } from "../../../internal/api/generated/authentication-v1.ts";
import {
  LOCAL_SUBJECT_ACCESS_REVIEWS,
  SELF_SUBJECT_ACCESS_REVIEWS,
  SELF_SUBJECT_RULES_REVIEWS,
  SUBJECT_ACCESS_REVIEWS,
} from "../../../internal/api/generated/authorization-v1.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { hideCaller, hideWording } from "../access/masks.ts";
import type { Seeds } from "../support/seeds.ts";

const apiGroup = ROLES.group;
const rule = { verbs: ["get", "list"], apiGroups: [""], resources: ["pods", "pods/log"], resourceNames: ["web"] };
const pathRule = { verbs: ["get"], nonResourceURLs: ["/metrics", "/logs/*"] };
const requirement = { key: "tier", operator: "In", values: ["web"] };
const selector = { matchLabels: { app: "web" }, matchExpressions: [requirement] };

const roleRef = (kind) => ({ apiGroup, kind, name: "seeded" });
const subjects = {
  user: { kind: "User", apiGroup, name: "seeded" },
  group: { kind: "Group", apiGroup, name: "seeded" },
  account: { kind: "ServiceAccount", name: "seeded", namespace: "$NAMESPACE" },
};
const bindings = (kind) => ({
  minimal: { roleRef: { kind, name: "seeded" } },
  full: { roleRef: roleRef("ClusterRole"), subjects: Object.values(subjects) },
});

// A review is not stored, and must have no name.
const review = (spec, status?) => ({ metadata: { name: "" }, spec, status });
const question = { namespace: "$NAMESPACE", verb: "get", group: "apps", version: "v1", resource: "deployments" };
const questions = (subject) => ({
  minimal: review({ ...subject, resourceAttributes: { namespace: "$NAMESPACE" } }),
  full: review(
    {
      ...subject,
      resourceAttributes: {
        ...question,
        subresource: "scale",
        name: "web",
        fieldSelector: { requirements: [{ ...requirement, key: "spec.nodeName" }] },
        labelSelector: { requirements: [requirement] },
      },
    },
    { allowed: true, denied: true, reason: "given", evaluationError: "given" },
  ),
  raw: review({
    ...subject,
    resourceAttributes: { ...question, fieldSelector: { rawSelector: "a=b" }, labelSelector: { rawSelector: "a=b" } },
  }),
});
const someone = { user: "ann", uid: "1", groups: ["staff"], extra: { scopes: ["read"] } };
const path = (subject) => review({ ...subject, nonResourceAttributes: { verb: "get", path: "/healthz" } });
const mask = hideWording;

export const seeds: Seeds[] = [
  { resource: ROLES, objects: { minimal: {}, full: { rules: [rule] } } },
  {
    resource: CLUSTER_ROLES,
    objects: {
      minimal: {},
      full: { rules: [rule, pathRule] },
      aggregated: { aggregationRule: { clusterRoleSelectors: [selector] } },
    },
  },
  { resource: ROLE_BINDINGS, objects: bindings("Role") },
  { resource: CLUSTER_ROLE_BINDINGS, objects: bindings("ClusterRole") },
  { resource: SUBJECT_ACCESS_REVIEWS, objects: { ...questions(someone), path: path({ user: "ann" }) }, mask },
  { resource: LOCAL_SUBJECT_ACCESS_REVIEWS, objects: questions(someone), mask },
  { resource: SELF_SUBJECT_ACCESS_REVIEWS, objects: { ...questions({}), path: path({}) }, mask },
  { resource: SELF_SUBJECT_RULES_REVIEWS, objects: { minimal: review({ namespace: "$NAMESPACE" }) }, mask },
  { resource: SELF_SUBJECT_REVIEWS, objects: { minimal: review(undefined) }, mask: hideCaller },
  {
    resource: TOKEN_REVIEWS,
    objects: {
      minimal: review({ token: "none" }),
      full: review({ token: "none", audiences: ["vault"] }, { authenticated: true, user: { username: "given" } }),
    },
    mask,
  },
];
