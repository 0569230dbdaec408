import { type FieldError, forbidden, invalid, notSupported, required } from "../../../api/field-error.ts";
import * as flow from "../../../api/generated/flowcontrol-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import defaults from "../../apiserver/bootstrap/generated/objects.json" with { type: "json" };
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import {
  between,
  type Check,
  each,
  fields,
  ifSet,
  oneOf,
  optionalName,
  present,
  requiredName,
  when,
} from "../validation/combinators.ts";
import { checkMandatory, flowControlRules } from "./shared.ts";

const VERBS = ["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];

export const flowSchemaStrategy: Strategy<flow.FlowSchema> = {
  ...flowControlRules(checkFlowSchema),
  resource: flow.FLOW_SCHEMAS,
  setDefaults({ spec }) {
    spec.matchingPrecedence ||= 1000;
  },
  compareRows: (a, b) => a.spec.matchingPrecedence - b.spec.matchingPrecedence,
  columns: [
    nameColumn,
    {
      name: "PriorityLevel",
      description: "The level that its requests get.",
      cell: ({ spec }) => spec.priorityLevelConfiguration.name,
    },
    {
      name: "MatchingPrecedence",
      description: "Of the schemas that match, the lowest wins.",
      cell: ({ spec }) => spec.matchingPrecedence,
    },
    {
      name: "DistinguisherMethod",
      description: "How its requests are split into flows.",
      cell: ({ spec }) => spec.distinguisherMethod?.type ?? "<none>",
    },
    ageColumn,
    {
      name: "MissingPL",
      description: "Whether its priority level is missing.",
      cell: ({ status }) => status.conditions?.find(({ type }) => type === "Dangling")?.status ?? "?",
    },
  ],
};

function checkFlowSchema(schema: flow.FlowSchema): FieldError[] {
  const isFirst = schema.spec.matchingPrecedence === 1 && schema.metadata.name !== "exempt";
  return [
    ...checkSpec("spec", schema.spec),
    ...when(isFirst, invalid("spec.matchingPrecedence", 1, "1 is kept for the schema named 'exempt'")),
    ...checkMandatory(schema, defaults.flowschemas),
  ];
}

type Names = string[] | undefined | null;

/** A list that is `*` alone, or else passes the check. */
function wildcardOr(check: Check<Names>): Check<Names> {
  return (path, names) =>
    names?.includes("*") ? when(names.length > 1, invalid(path, names, "'*' must stand alone")) : check(path, names);
}

const checkVerbs = wildcardOr((path, verbs) => [
  ...present(path, verbs),
  ...when(
    verbs?.some((verb) => !VERBS.includes(verb)),
    notSupported(path, verbs, VERBS),
  ),
]);

const urlPathErrors: NameRule = (url) => {
  const isPlain = url.startsWith("/") && !/ |\/\/|\*/.test(url.replace(/\/\*$/, "/"));
  return isPlain ? [] : ["must start with '/', hold no space and no '//', and have '*' only as its last segment"];
};

const checkNonResourceRule = fields<flow.NonResourcePolicyRule>({
  verbs: checkVerbs,
  nonResourceURLs: wildcardOr((path, urls) => [
    ...present(path, urls),
    ...each(optionalName(urlPathErrors))(path, urls),
  ]),
});

const checkResourceRule = ifSet<flow.ResourcePolicyRule>(
  fields({
    verbs: checkVerbs,
    apiGroups: wildcardOr(present),
    resources: wildcardOr(present),
    namespaces: wildcardOr(each(optionalName(dnsLabelErrors))),
  }),
  (path, { namespaces, clusterScope }) =>
    when(!namespaces?.length && !clusterScope, required(`${path}.namespaces`, "name one, or set clusterScope")),
);

const SUBJECT_FIELDS = new Map<string, Exclude<keyof flow.Subject, "kind">>([
  ["Group", "group"],
  ["ServiceAccount", "serviceAccount"],
  ["User", "user"],
]);

const checkSubjectNames = fields<flow.Subject>({
  user: fields<flow.UserSubject>({ name: present }),
  group: fields<flow.GroupSubject>({ name: present }),
  serviceAccount: fields<flow.ServiceAccountSubject>({
    name: requiredName((name) => (name === "*" ? [] : dnsSubdomainErrors(name))),
    namespace: requiredName(dnsLabelErrors),
  }),
});

function checkSubject(path: string, subject: flow.Subject): FieldError[] {
  const { kind } = subject;
  const wanted = SUBJECT_FIELDS.get(kind);
  if (wanted === undefined) return [notSupported(`${path}.kind`, kind, [...SUBJECT_FIELDS.keys()])];
  const strays = [...SUBJECT_FIELDS.values()].filter((field) => field !== wanted && subject[field] !== undefined);
  return [
    ...when(subject[wanted] === undefined, required(`${path}.${wanted}`, `the kind is ${kind}`)),
    ...checkSubjectNames(path, { kind, [wanted]: subject[wanted] }),
    ...strays.map((field) => forbidden(`${path}.${field}`, `the kind is ${kind}`)),
  ];
}

const checkRule = ifSet<flow.PolicyRulesWithSubjects>(
  fields({
    subjects: (path, subjects) => [...present(path, subjects), ...each(checkSubject)(path, subjects)],
    resourceRules: each(checkResourceRule),
    nonResourceRules: each(checkNonResourceRule),
  }),
  (path, rule) =>
    when(!rule.resourceRules && !rule.nonResourceRules, required(path, "give resourceRules or nonResourceRules")),
);

const checkSpec = fields<flow.FlowSchemaSpec>({
  matchingPrecedence: between(1, 10_000),
  distinguisherMethod: fields<flow.FlowDistinguisherMethod>({ type: oneOf("ByNamespace", "ByUser") }),
  priorityLevelConfiguration: fields<flow.PriorityLevelConfigurationReference>({
    name: requiredName(dnsSubdomainErrors),
  }),
  rules: each(checkRule),
});
