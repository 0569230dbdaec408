import {
  duplicate,
  type FieldError,
  forbidden,
  invalid,
  notFound,
  notSupported,
  required,
} from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { own } from "../../../../api/json.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../../api/names.ts";
import { containerAmounts } from "../../../../api/pod-resources.ts";
import { compareQuantities, formatQuantity, parseQuantity, quantityOf, unitsOf } from "../../../../api/quantity.ts";
import { isHugePages, isPodLevelResource } from "../../../../api/resource-lists.ts";
import { checkEach, checkName, checkRequired, uniqueness } from "../../validation/basics.ts";
import { type Check, optionalName, when } from "../../validation/combinators.ts";
import { lateRule } from "../../validation/late-rules.ts";
import {
  allowsOvercommit,
  checkContainerResourceName,
  checkResourceName,
  checkResourceQuantity,
  isFractional,
} from "../../validation/resources.ts";

/** Requests and limits, of a container or of anything that is held to the same rules, such as overhead. */
export function checkRequirements(
  path: string,
  requirements: core.ResourceRequirements,
  checkKey: Check<string> = checkContainerResourceName,
): FieldError[] {
  const { limits = {}, requests = {} } = requirements;
  const names = [...Object.keys(limits), ...Object.keys(requests)];
  return [
    ...(["limits", "requests"] as const).flatMap((side) =>
      Object.entries(requirements[side] ?? {}).flatMap(([name, amount]) => {
        const at = `${path}.${side}[${name}]`;
        return [
          ...checkKey(at, name),
          ...checkResourceQuantity(at, name, amount),
          ...checkWholePages(at, name, amount),
        ];
      }),
    ),
    ...Object.entries(requests).flatMap(([name, amount]) => checkWithinLimit(path, name, amount, own(limits, name))),
    ...when(
      names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory"),
      forbidden(path, "huge pages need a request or a limit for cpu or memory too"),
    ),
  ];
}

function checkWholePages(path: string, name: string, amount: string): FieldError[] {
  if (!isHugePages(name)) return [];
  const size = name.slice("hugepages-".length);
  const isSize = (parseQuantity(size)?.nanos ?? 0n) > 0n && !isFractional(size);
  if (isSize && unitsOf(amount) % unitsOf(size) === 0n) return [];
  return lateRule("whole huge pages", [invalid(path, amount, `must be a whole number of pages of size ${size}`)]);
}

function checkWithinLimit(path: string, name: string, request: string, limit: string | undefined): FieldError[] {
  const mustMatch = !allowsOvercommit(name);
  if (limit === undefined)
    return when(mustMatch, required(`${path}.limits`, `${name} needs a limit equal to its request`));
  const order = compareQuantities(request, limit);
  const why = `must be ${mustMatch ? "" : "less than or "}equal to ${name} limit of ${limit}`;
  return when(order > 0 || (mustMatch && order < 0), invalid(`${path}.requests`, request, why));
}

/** A container's use of the claims that the pod names. It may use one whole, or some of its requests. */
export function checkClaimUse(
  path: string,
  claims: core.ResourceClaim[] | undefined,
  podClaims: ReadonlySet<string>,
): FieldError[] {
  const requestsByClaim = new Map<string, Set<string>>();
  return checkEach(path, claims, (at, { name, request = "" }) => {
    if (!name) return [required(at, "name one of the pod's resourceClaims")];
    const used = requestsByClaim.get(name) ?? new Set();
    const isUsedWhole = used.has("");
    const overlaps = isUsedWhole || (request ? used.has(request) : used.size > 0);
    requestsByClaim.set(name, used.add(request));
    return [
      ...(request && !isUsedWhole ? checkName(`${at}.request`, request, dnsLabelErrors) : []),
      ...when(overlaps, duplicate(at, request ? `${name}/${request}` : name)),
      ...when(!podClaims.has(name), { ...notFound(at, name), detail: "add it to the pod's resourceClaims" }),
    ];
  });
}

export function checkPodClaims(path: string, claims: core.PodResourceClaim[] | undefined): FieldError[] {
  const unique = uniqueness();
  const objectName = optionalName(dnsSubdomainErrors);
  return checkEach(path, claims, (at, { name, resourceClaimName: claim, resourceClaimTemplateName: template }) => {
    const repeats = name ? unique(`${at}.name`, name) : [];
    return [
      ...(repeats.length > 0 ? repeats : checkRequired(`${at}.name`, name, dnsLabelErrors)),
      ...when(
        (claim === undefined) === (template === undefined),
        invalid(at, name, "must have exactly one of resourceClaimName and resourceClaimTemplateName"),
      ),
      ...objectName(`${at}.resourceClaimName`, claim),
      ...objectName(`${at}.resourceClaimTemplateName`, template),
    ];
  });
}

/** The pod's own `resources`, which its containers share. */
export function checkPodResources(path: string, spec: core.PodSpec, podClaims: ReadonlySet<string>): FieldError[] {
  const { resources } = spec;
  if (resources === undefined) return [];
  if (spec.os?.name === "windows") return [forbidden(path, "cannot be set for a Windows pod")];
  const checkCovers = (side: "limits" | "requests", applies: (name: string) => boolean) =>
    [...containerAmounts(spec, side)].flatMap(([name, total]) => {
      const amount = own(resources[side], name);
      if (amount === undefined || !applies(name) || total.nanos <= quantityOf(amount).nanos) return [];
      const why = `must be at least ${formatQuantity(total)}, which the containers' ${side} add up to`;
      return [invalid(`${path}.${side}[${name}]`, amount, why)];
    });
  return [
    ...when(resources.claims, forbidden(`${path}.claims`, "only a container can use a claim")),
    ...checkRequirements(path, resources, checkPodResourceName),
    ...checkClaimUse(`${path}.claims`, resources.claims, podClaims),
    ...checkCovers("requests", () => true),
    ...checkCovers("limits", isHugePages),
    ...checkEach(`${path}.containers`, spec.containers, (at, container) =>
      Object.entries(container.resources.limits ?? {}).flatMap(([name, limit]) => {
        const podLimit = own(resources.limits, name) ?? limit;
        const why = `must be no more than the pod's limit of ${podLimit}`;
        return when(compareQuantities(limit, podLimit) > 0, invalid(`${at}[${name}].limits`, limit, why));
      }),
    ),
  ];
}

function checkPodResourceName(path: string, name: string): FieldError[] {
  const errors = checkResourceName(path, name);
  if (errors.length > 0 || isPodLevelResource(name)) return errors;
  return [notSupported(path, name, ["cpu", "hugepages-<size>", "memory"])];
}
