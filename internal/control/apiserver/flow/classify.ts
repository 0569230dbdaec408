import type { FlowSchema, PolicyRulesWithSubjects, Subject } from "../../../api/generated/flowcontrol-v1.ts";
import { serviceAccountOf, type User } from "../../../api/user.ts";
import type { Access } from "../authz/authorizer.ts";

/** The schema's rules that are about this user. A request matches if one of them covers its access. */
export function rulesAbout({ spec }: FlowSchema, user: User): PolicyRulesWithSubjects[] {
  return (spec.rules ?? []).filter(({ subjects }) => subjects?.some((subject) => isSubject(subject, user)));
}

/** Requests of one flow share its queues. */
export function flowOf({ metadata, spec }: FlowSchema, user: User, access: Access): string {
  const method = spec.distinguisherMethod?.type;
  const namespace = method === "ByNamespace" && "namespace" in access ? access.namespace : "";
  return `${metadata.name} ${method === "ByUser" ? user.username : namespace}`;
}

function isSubject({ user: named, group, serviceAccount }: Subject, user: User): boolean {
  if (named !== undefined) return named.name === "*" || named.name === user.username;
  if (group !== undefined) return group.name === "*" || user.groups.includes(group.name);
  const account = serviceAccountOf(user);
  if (account === undefined || account.namespace !== serviceAccount?.namespace) return false;
  return has([serviceAccount.name], account.name);
}

export function coversAccess(
  { resourceRules = [], nonResourceRules = [] }: PolicyRulesWithSubjects,
  access: Access,
): boolean {
  if ("path" in access) {
    // A path stands for all below it, with or without a star.
    const covers = (url: string): boolean =>
      url === "*" || url === access.path || access.path.startsWith(url.replace(/\/?\*?$/, "/"));
    return nonResourceRules.some((rule) => has(rule.verbs, access.verb) && rule.nonResourceURLs?.some(covers));
  }
  const { verb, group, plural, subresource, namespace } = access;
  return resourceRules.some(
    (rule) =>
      has(rule.verbs, verb) &&
      has(rule.apiGroups, group) &&
      has(rule.resources, subresource === "" ? plural : `${plural}/${subresource}`) &&
      (namespace === "" ? rule.clusterScope : has(rule.namespaces, namespace)),
  );
}

function has(patterns: readonly string[] | null | undefined, value: string): boolean {
  return patterns?.some((pattern) => pattern === "*" || pattern === value) ?? false;
}
