import type { User } from "../../../api/user.ts";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import { DocumentFault, oneOf, readDocument, required, type Shaped } from "../../../config/document.ts";
import type { Access, ResourceAccess } from "../authz/authorizer.ts";

const LEVELS = ["None", "Metadata", "Request", "RequestResponse"] as const;
const STAGES = ["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"] as const;
export type Stage = (typeof STAGES)[number];

/** What is recorded of a request. */
export interface Extent {
  level: (typeof LEVELS)[number];
  omitStages: readonly Stage[];
  omitManagedFields: boolean;
}

const RULE = {
  level: "string",
  users: ["string"],
  userGroups: ["string"],
  verbs: ["string"],
  resources: [{ group: "string", resources: ["string"], resourceNames: ["string"] }],
  namespaces: ["string"],
  nonResourceURLs: ["string"],
  omitStages: ["string"],
  omitManagedFields: "boolean",
} as const;
const DOCUMENT = {
  kind: "Policy",
  apiVersions: ["audit.k8s.io/v1"],
  shape: { metadata: "any", rules: [RULE], omitStages: ["string"], omitManagedFields: "boolean" },
} as const;

type Rule = Shaped<typeof RULE>;

/** The first rule that matches decides. Undefined where nothing is to be recorded. */
export type AuditPolicy = (user: User, access: Access) => Extent | undefined;

export function readAuditPolicy(file: NamedFile): Promise<AuditPolicy> {
  return readDocument(file, DOCUMENT, (policy): AuditPolicy => {
    const stagesIn = (place: string, names: string[] = []) => names.map((name) => oneOf(place, name, STAGES));
    const omitted = stagesIn("omitStages", policy.omitStages);
    const rules = required("rules", policy.rules).map((rule, index) => {
      const at = `rules[${index}]`;
      checkRule(at, rule);
      const extent = {
        level: oneOf(`${at}.level`, rule.level, LEVELS),
        omitStages: [...omitted, ...stagesIn(`${at}.omitStages`, rule.omitStages)],
        omitManagedFields: rule.omitManagedFields ?? policy.omitManagedFields ?? false,
      };
      return { rule, extent: extent.level === "None" ? undefined : extent };
    });
    return (user, access) => rules.find(({ rule }) => matches(rule, user, access))?.extent;
  });
}

function checkRule(place: string, { nonResourceURLs = [], resources = [], namespaces = [] }: Rule): void {
  if (nonResourceURLs.length > 0 && resources.length + namespaces.length > 0) {
    throw new DocumentFault(place, "cannot have both nonResourceURLs and resources or namespaces");
  }
  if (!nonResourceURLs.every((url) => /^(?:\*|\/[^*]*\*?)$/.test(url))) {
    throw new DocumentFault(`${place}.nonResourceURLs`, 'must start with "/", and can have a "*" only at the end');
  }
  if (resources.some((it) => it.resourceNames?.length && !it.resources?.length)) {
    throw new DocumentFault(`${place}.resources`, "must name the resources that its resourceNames are of");
  }
}

function matches(rule: Rule, { username, groups }: User, access: Access): boolean {
  const { users, userGroups, verbs, namespaces, resources, nonResourceURLs } = rule;
  const isAsked =
    anyOrNone(users, (name) => name === username) &&
    anyOrNone(userGroups, (name) => groups.includes(name)) &&
    anyOrNone(verbs, (verb) => verb === access.verb);
  if (!isAsked) return false;
  if ("path" in access) {
    const covers = (url: string) =>
      url.endsWith("*") ? access.path.startsWith(url.slice(0, -1)) : url === access.path;
    return !namespaces?.length && !resources?.length && anyOrNone(nonResourceURLs, covers);
  }
  return (
    !nonResourceURLs?.length &&
    anyOrNone(namespaces, (name) => name === access.namespace) &&
    anyOrNone(resources, (it) => coversResource(it, access))
  );
}

function coversResource(wanted: NonNullable<Rule["resources"]>[number], access: ResourceAccess): boolean {
  const { group, plural, subresource, name } = access;
  const forms = subresource === "" ? [plural] : [`${plural}/${subresource}`, `*/${subresource}`];
  return (
    (wanted.group ?? "") === group &&
    anyOrNone(wanted.resources, (pattern) => ["*", `${plural}/*`, ...forms].includes(pattern)) &&
    anyOrNone(wanted.resourceNames, (it) => it === name)
  );
}

function anyOrNone<T>(items: readonly T[] | undefined, isMatch: (item: T) => boolean): boolean {
  return !items?.length || items.some(isMatch);
}
