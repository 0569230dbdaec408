import { type FieldError, invalid } from "../../../api/field-error.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import { millisOf, quantityOf } from "../../../api/quantity.ts";
import { isHugePages } from "../../../api/resource-lists.ts";
import { checkName } from "./basics.ts";
import { when } from "./combinators.ts";

const CONTAINER_RESOURCES = ["cpu", "memory", "ephemeral-storage"];
const OBJECT_COUNTS = [
  "pods",
  "resourcequotas",
  "services",
  "services.nodeports",
  "services.loadbalancers",
  "replicationcontrollers",
  "secrets",
  "configmaps",
  "persistentvolumeclaims",
];
const QUOTA_RESOURCES = new Set([
  ...CONTAINER_RESOURCES.flatMap((name) => [name, `requests.${name}`, `limits.${name}`]),
  "requests.storage",
  ...OBJECT_COUNTS,
]);

/** Whether Kubernetes itself defines it, rather than a device plugin or an operator. */
export function isNativeResource(name: string): boolean {
  return !name.includes("/") || name.includes("kubernetes.io/");
}

export function isExtendedResource(name: string): boolean {
  if (isNativeResource(name) || name.startsWith("requests.")) return false;
  // A quota must be able to name it too.
  return qualifiedNameErrors(`requests.${name}`).length === 0;
}

/** Whether a request for it may be lower than its limit. */
export function allowsOvercommit(name: string): boolean {
  return isNativeResource(name) && !isHugePages(name);
}

export function isStandardQuotaResource(name: string): boolean {
  return QUOTA_RESOURCES.has(name) || isHugePages(name) || name.startsWith("requests.hugepages-");
}

/** Any resource's name: a standard one, or one with a domain. */
export function checkResourceName(path: string, name: string): FieldError[] {
  const errors = checkName(path, name, qualifiedNameErrors);
  if (errors.length > 0 || name.includes("/") || name === "storage" || isStandardQuotaResource(name)) return errors;
  return [invalid(path, name, "must be a standard resource, or have a domain as in 'example.com/gpu'")];
}

export function checkContainerResourceName(path: string, name: string): FieldError[] {
  const errors = checkResourceName(path, name);
  if (name.includes("/")) {
    const why = "must be an extended resource such as 'example.com/gpu', without 'requests.' in front";
    return [...errors, ...when(!isNativeResource(name) && !isExtendedResource(name), invalid(path, name, why))];
  }
  const why = "a container can ask for cpu, memory, ephemeral-storage, hugepages-<size> or an extended resource";
  return [...errors, ...when(!CONTAINER_RESOURCES.includes(name) && !isHugePages(name), invalid(path, name, why))];
}

export function checkQuotaResourceName(path: string, name: string): FieldError[] {
  const isKnown = name.includes("/") || isStandardQuotaResource(name);
  return [
    ...checkResourceName(path, name),
    ...when(!isKnown, invalid(path, name, "must be a resource that a quota can limit, such as 'requests.cpu'")),
  ];
}

export function checkNonNegativeQuantity(path: string, quantity: string): FieldError[] {
  return when(quantityOf(quantity).nanos < 0n, invalid(path, quantity, "must be greater than or equal to 0"));
}

export function checkPositiveQuantity(path: string, quantity: string): FieldError[] {
  return when(quantityOf(quantity).nanos <= 0n, invalid(path, quantity, "must be greater than 0"));
}

/** No amount is negative, and things that are counted come whole. */
export function checkResourceQuantity(path: string, name: string, quantity: string): FieldError[] {
  const isCounted = OBJECT_COUNTS.includes(name) || isExtendedResource(name);
  return [
    ...checkNonNegativeQuantity(path, quantity),
    ...when(isCounted && isFractional(quantity), invalid(path, quantity, "must be a whole number")),
  ];
}

export function isFractional(quantity: string): boolean {
  return millisOf(quantity) % 1000n !== 0n;
}
