import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { ServiceSpec } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { parseLegacyIp } from "../../../net/legacy.ts";
import { checkLegacyIp } from "../validation/addresses.ts";
import { checkEach, checkOneOf, uniqueness } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { familyOf, HEADLESS, type IpFamily, isHeadless, usesClusterIp } from "./shape.ts";

/** How `clusterIPs`, `ipFamilies` and `ipFamilyPolicy` bear on each other. */

const FAMILIES: IpFamily[] = ["IPv4", "IPv6"];
const POLICY_PATH = "spec.ipFamilyPolicy";
const PAIRED_FIELDS = ["clusterIPs", "ipFamilies"] as const;

/** Fills in the policy and the families, or says why it cannot. `served` has the cluster's primary family first. */
export function settleIpFamilies(
  spec: ServiceSpec,
  old: ServiceSpec | undefined,
  served: readonly IpFamily[],
): FieldError[] {
  if (!usesClusterIp(spec) || staysPreferDualStack(spec, old)) return [];
  // Its endpoints are written by hand, and may be of any family.
  const isUnmanaged = spec.clusterIP === HEADLESS && spec.selector === undefined;
  spec.ipFamilyPolicy ??= old?.ipFamilyPolicy ?? (isUnmanaged ? "RequireDualStack" : "SingleStack");
  const malformed = checkClusterIps(spec);
  if (malformed.length > 0) return malformed;

  const isSingle = spec.ipFamilyPolicy === "SingleStack";
  if (isSingle && old) dropSecondFamily(spec, old);
  const conflicts = [...checkCountsFitPolicy(spec, old), ...inferFamilies(spec, served)];
  if (conflicts.length > 0) return conflicts;
  const unserved = isUnmanaged ? [] : checkServed(spec, served);
  if (unserved.length > 0) return unserved;

  const families = spec.ipFamilies ?? served.slice(0, 1);
  const others = isSingle ? [] : (isUnmanaged ? FAMILIES : served).filter((family) => !families.includes(family));
  spec.ipFamilies = [...families, ...others];
  return [];
}

/** A cluster that gains or loses a family does not change such a Service unasked. */
function staysPreferDualStack(spec: ServiceSpec, old: ServiceSpec | undefined): boolean {
  const fields = ["type", "ipFamilyPolicy", "clusterIP", ...PAIRED_FIELDS] as const;
  return old?.ipFamilyPolicy === "PreferDualStack" && fields.every((field) => semanticEqual(spec[field], old[field]));
}

function dropSecondFamily(spec: ServiceSpec, old: ServiceSpec): void {
  if (spec.clusterIP === old.clusterIP && semanticEqual(spec.clusterIPs, old.clusterIPs)) spec.clusterIPs?.splice(1);
  if (semanticEqual(spec.ipFamilies, old.ipFamilies)) spec.ipFamilies?.splice(1);
}

function checkCountsFitPolicy(spec: ServiceSpec, old: ServiceSpec | undefined): FieldError[] {
  const policy = spec.ipFamilyPolicy;
  return PAIRED_FIELDS.flatMap((field) => {
    const count = spec[field]?.length ?? 0;
    if (policy === "SingleStack") {
      return when(
        count === 2,
        invalid(POLICY_PATH, policy, `must be RequireDualStack or PreferDualStack for two ${field}`),
      );
    }
    return when(count > 0 && count < (old?.[field]?.length ?? 0), mustBeSingleStack(spec, field));
  });
}

function inferFamilies(spec: ServiceSpec, served: readonly IpFamily[]): FieldError[] {
  return checkEach("spec.clusterIPs", spec.clusterIPs, (path, text, index) => {
    const family = familyOfText(text);
    if (family === undefined || index < (spec.ipFamilies?.length ?? 0)) return [];
    if (!served.includes(family)) return [invalid(path, text, `${family} is not configured on this cluster`)];
    spec.ipFamilies = [...(spec.ipFamilies ?? []), family];
    return [];
  });
}

function checkServed({ ipFamilyPolicy, ipFamilies }: ServiceSpec, served: readonly string[]): FieldError[] {
  return [
    ...when(
      ipFamilyPolicy === "RequireDualStack" && served.length < 2,
      invalid(POLICY_PATH, ipFamilyPolicy, "this cluster is not configured for dual-stack services"),
    ),
    ...checkEach("spec.ipFamilies", ipFamilies, (path, family) =>
      when(!served.includes(family), invalid(path, family, "not configured on this cluster")),
    ),
  ];
}

export function checkClusterIps(spec: ServiceSpec): FieldError[] {
  if (!usesClusterIp(spec)) return [];
  const { clusterIPs = [] } = spec;
  const unique = uniqueness();
  const malformed = checkEach("spec.clusterIPs", clusterIPs, (path, text, index) =>
    index === 0 && text === HEADLESS
      ? when(clusterIPs.length > 1, invalid("spec.clusterIPs", clusterIPs, "'None' must be the only value"))
      : checkLegacyIp(path, text),
  );
  return [
    ...checkFirstIsSingular(spec),
    ...checkEach("spec.ipFamilies", spec.ipFamilies, (path, family) => [
      ...checkOneOf(path, family, FAMILIES),
      ...unique(path, family),
    ]),
    ...checkOneOf(POLICY_PATH, spec.ipFamilyPolicy, ["PreferDualStack", "RequireDualStack", "SingleStack"]),
    ...when(clusterIPs.length > 2, invalid("spec.clusterIPs", clusterIPs, "may hold at most 2 values")),
    ...(malformed.length > 0 ? malformed : checkAddressFamilies(spec)),
  ];
}

function checkFirstIsSingular({ clusterIP, clusterIPs }: ServiceSpec): FieldError[] {
  if (clusterIPs === undefined) return when(clusterIP, required("spec.clusterIPs"));
  const why = "must start with the value of `clusterIP`: set both fields, or only that one";
  return when(clusterIPs[0] !== clusterIP, invalid("spec.clusterIPs", clusterIPs, why));
}

function checkAddressFamilies({ clusterIPs = [], ipFamilies = [] }: ServiceSpec): FieldError[] {
  const actual = clusterIPs.map(familyOfText);
  return [
    ...when(
      actual.length > 1 && new Set(actual).size === 1,
      invalid("spec.clusterIPs", clusterIPs, "may hold only one address of each IP family"),
    ),
    ...checkEach("spec.clusterIPs", clusterIPs, (path, text, index) => {
      const expected = FAMILIES.find((family) => family === ipFamilies[index]);
      const differs = expected !== undefined && text !== HEADLESS && expected !== actual[index];
      return when(differs, invalid(path, text, `must be an ${expected} address, as ipFamilies[${index}] says`));
    }),
  ];
}

/** A second family may come and go. The first address and family never change. */
export function checkClusterIpsUpdate(spec: ServiceSpec, old: ServiceSpec): FieldError[] {
  if (!usesClusterIp(spec) || !usesClusterIp(old) || (isHeadless(spec) && isHeadless(old))) return [];
  const fields = isHeadless(spec) || isHeadless(old) ? (["clusterIPs"] as const) : PAIRED_FIELDS;
  return fields.flatMap((field) => {
    const [now, before]: [string[], string[]] = [spec[field] ?? [], old[field] ?? []];
    const compared = now.length === before.length ? before : before.slice(0, 1);
    const changed = compared.flatMap((value, index) => {
      const path = `spec.${field}[${field === "clusterIPs" ? index : 0}]`;
      return when(value !== now[index], invalid(path, now, "may not change once set"));
    });
    const dropsSecond = now.length === 1 && before.length > 1;
    return [...changed, ...when(dropsSecond && spec.ipFamilyPolicy !== "SingleStack", mustBeSingleStack(spec, field))];
  });
}

function mustBeSingleStack({ ipFamilyPolicy }: ServiceSpec, field: string): FieldError {
  return invalid(POLICY_PATH, ipFamilyPolicy, `must be SingleStack to give up the second of ${field}`);
}

function familyOfText(text: string): IpFamily | undefined {
  const ip = parseLegacyIp(text);
  return ip && familyOf(ip);
}
