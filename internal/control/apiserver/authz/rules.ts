import type { PolicyRule } from "../../../api/generated/rbac-v1.ts";
import { tooLargeError } from "../../../api/status.ts";
import type { Access } from "./authorizer.ts";

/** Whoever may write roles can make both sides of the comparison large. */
const MAX_COMPARISONS = 5_000_000;

export function ruleAllows(rule: PolicyRule, access: Access): boolean {
  if (!includesOrAll(rule.verbs, access.verb)) return false;
  if ("path" in access) return coversPath(rule, access.path);
  const { group, plural, subresource, name } = access;
  return (
    includesOrAll(rule.apiGroups, group) &&
    coversResource(rule, subresource === "" ? plural : `${plural}/${subresource}`) &&
    coversName(rule, name)
  );
}

/** The parts of `wanted` that no rule of `held` grants. A wildcard is covered only by a wildcard. */
export function uncoveredRules(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): PolicyRule[] {
  const budget = { left: MAX_COMPARISONS };
  const forAnyName = held.filter((rule) => !rule.resourceNames?.length);
  return wanted.flatMap(({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }) => {
    const byVerb: Axis = ["verbs", verbs, (rule, verb) => includesOrAll(rule.verbs, verb)];
    const byResource: Axis[] = [
      ["apiGroups", apiGroups, (rule, group) => includesOrAll(rule.apiGroups, group)],
      ["resources", resources, coversResource],
      byVerb,
    ];
    const byName: Axis = ["resourceNames", resourceNames, coversName];
    return [
      ...(resourceNames?.length ? gaps(held, [...byResource, byName], budget) : gaps(forAnyName, byResource, budget)),
      ...gaps(forAnyName, [["nonResourceURLs", nonResourceURLs, coversPath], byVerb], budget),
    ];
  });
}

type Axis = [
  field: keyof PolicyRule,
  values: readonly string[] | null | undefined,
  covers: (rule: PolicyRule, value: string) => boolean,
];

// Values that the same rules cover are followed together, so a rule of many verbs, groups and names stays cheap.
function gaps(held: readonly PolicyRule[], [axis, ...rest]: Axis[], budget: { left: number }): PolicyRule[] {
  if (axis === undefined) return held.length > 0 ? [] : [{}];
  const [field, values, covers] = axis;
  if (!values?.length) return [];
  budget.left -= values.length * held.reduce((sum, rule) => sum + 1 + (rule[field]?.length ?? 0), 0);
  if (budget.left < 0) throw tooLargeError("the role is too large to compare with its writer's rights: split it");
  const alike = Map.groupBy(new Set(values), (value) => held.map((rule) => Number(covers(rule, value))).join(""));
  return [...alike].flatMap(([covering, group]) => {
    const remaining = held.filter((_, index) => covering[index] === "1");
    return gaps(remaining, rest, budget).map((gap) => ({ [field]: group, ...gap }));
  });
}

function includesOrAll(values: readonly string[] | null | undefined, value: string): boolean {
  return values?.some((each) => each === value || each === "*") ?? false;
}

function coversResource({ resources }: PolicyRule, resource: string): boolean {
  if (includesOrAll(resources, resource)) return true;
  const slash = resource.indexOf("/");
  return slash >= 0 && (resources?.includes(`*${resource.slice(slash)}`) ?? false);
}

function coversName({ resourceNames }: PolicyRule, name: string): boolean {
  return !resourceNames?.length || resourceNames.includes(name);
}

function coversPath({ nonResourceURLs = [] }: PolicyRule, path: string): boolean {
  return nonResourceURLs.some((url) => url === path || (url.endsWith("*") && path.startsWith(withoutStars(url))));
}

function withoutStars(url: string): string {
  let end = url.length;
  while (url[end - 1] === "*") end--;
  return url.slice(0, end);
}
