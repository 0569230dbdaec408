import { AUTHENTICATED_GROUP, type User } from "../../../api/user.ts";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import { checkDocument, DocumentFault, parseWithoutRepeats, type Shaped } from "../../../config/document.ts";
import { readSettingsText } from "../../../config/settings-file.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { withAdvice } from "../../../files/slips.ts";
import type { Access, Authorizer } from "./authorizer.ts";

const SPEC = {
  user: "string",
  group: "string",
  readonly: "boolean",
  apiGroup: "string",
  resource: "string",
  namespace: "string",
  nonResourcePath: "string",
} as const;
const LINE = {
  kind: "Policy",
  apiVersions: ["abac.authorization.kubernetes.io/v1beta1"],
  shape: { spec: SPEC },
} as const;
const READING = ["get", "list", "watch"];

type Policy = Shaped<typeof SPEC>;

export async function loadAbac({ path, flag }: NamedFile): Promise<Authorizer> {
  const policies = parseAbacPolicies((await readSettingsText(path, { flag, mayBeAbsent: false })) ?? "", path);
  return {
    authorize: (_cluster, user, access) =>
      policies.some((policy) => isFor(policy, user) && allows(policy, access))
        ? { verdict: "allow" }
        : { verdict: "none", reason: "No policy matched." },
    rulesOf: (_cluster, user, namespace) => ({
      rules: policies
        .filter((policy) => isFor(policy, user) && covers(policy.namespace, namespace))
        .flatMap(({ readonly, apiGroup = "", resource, nonResourcePath }) => {
          const verbs = readonly ? READING : ["*"];
          return [
            ...(resource ? [{ verbs, apiGroups: [apiGroup], resources: [resource] }] : []),
            ...(nonResourcePath ? [{ verbs, nonResourceURLs: [nonResourcePath] }] : []),
          ];
        }),
    }),
  };
}

/** One JSON object to a line. */
export function parseAbacPolicies(text: string, path: string): Policy[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (/^\s*(?:#|$)/.test(line)) return [];
    try {
      const { spec = {} } = checkDocument(parseWithoutRepeats(line), LINE);
      // Everyone means everyone who has a name.
      return spec.user === "*" || spec.group === "*" ? { ...spec, user: "", group: AUTHENTICATED_GROUP } : spec;
    } catch (error) {
      const why = error instanceof DocumentFault && !/^\s*\[/.test(line) ? error.message : whyNotAnObject(line);
      throw new OperatorError(`cannot use line ${index + 1} of ${path}: ${why}`, {
        fix: `write each policy on one line, as {"apiVersion": "${LINE.apiVersions[0]}", "kind": "Policy", "spec": {...}}`,
      });
    }
  });
}

function whyNotAnObject(line: string): string {
  if (/^\s*\[/.test(line)) return "policies do not go in a list";
  if (/,\s*\}/.test(line)) return "no comma goes after the last field";
  return line.trimEnd().endsWith("},") ? "no comma goes between policies" : withAdvice("it is not JSON", [line], 1);
}

function isFor({ user, group }: Policy, { username, groups }: User): boolean {
  return Boolean(user || group) && (!user || user === username) && (!group || groups.includes(group));
}

function allows(policy: Policy, access: Access): boolean {
  if (policy.readonly && !READING.includes(access.verb)) return false;
  if ("path" in access) {
    const { nonResourcePath: pattern = "" } = policy;
    return pattern === access.path || (pattern.endsWith("*") && access.path.startsWith(pattern.split("*")[0] ?? ""));
  }
  const { namespace, resource, apiGroup } = policy;
  return covers(namespace, access.namespace) && covers(resource, access.plural) && covers(apiGroup, access.group);
}

function covers(pattern: string | undefined, value: string): boolean {
  return pattern === "*" || (pattern ?? "") === value;
}
