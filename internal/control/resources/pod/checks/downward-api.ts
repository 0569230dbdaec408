import { type FieldError, invalid, notSupported, required } from "../../../../api/field-error.ts";
import type { ObjectFieldSelector, ResourceFieldSelector } from "../../../../api/generated/core-v1.ts";
import { qualifiedNameErrors } from "../../../../api/names.ts";
import { quantityOf } from "../../../../api/quantity.ts";
import { checkName, checkOneOf } from "../../validation/basics.ts";
import { when } from "../../validation/combinators.ts";

/** References to the pod's own fields, which a variable or a file then holds. */

const IDENTITY = ["metadata.name", "metadata.namespace", "metadata.uid"];
const READABLE = {
  variable: [
    ...IDENTITY,
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
  ],
  file: [...IDENTITY, "metadata.annotations", "metadata.labels"],
};
const KNOWN = new Set([
  ...READABLE.variable,
  ...READABLE.file,
  "spec.restartPolicy",
  "spec.schedulerName",
  "status.phase",
]);

export function checkFieldRef(path: string, selector: ObjectFieldSelector, into: keyof typeof READABLE): FieldError[] {
  const at = `${path}.fieldPath`;
  const { apiVersion } = selector;
  const fieldPath = selector.fieldPath === "spec.host" ? "spec.nodeName" : selector.fieldPath;
  if (!fieldPath) return [required(at)];
  if (apiVersion !== "v1") return [invalid(at, fieldPath, "is a field of apiVersion v1 only")];
  const [, map, key] = /^metadata\.(annotations|labels)\['(.*)'\]$/s.exec(fieldPath) ?? [];
  if (key !== undefined) return checkName(path, map === "labels" ? key : key.toLowerCase(), qualifiedNameErrors);
  if (KNOWN.has(fieldPath)) return checkOneOf(at, fieldPath, READABLE[into]);
  return [invalid(at, fieldPath, `must be ${READABLE[into].join(", ")}, or one key as in metadata.labels['app']`)];
}

const RESOURCES = ["limits", "requests"].flatMap((side) =>
  ["cpu", "ephemeral-storage", "memory"].map((name) => `${side}.${name}`),
);
const CPU_DIVISORS = ["1m", "1"];
const BYTE_DIVISORS = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

export function checkResourceFieldRef(
  path: string,
  { containerName, resource, divisor }: ResourceFieldSelector,
  into: keyof typeof READABLE,
): FieldError[] {
  const isKnown = RESOURCES.includes(resource) || /^(?:limits|requests)\.hugepages-/.test(resource);
  const divisors = RESOURCES.includes(resource) && resource.endsWith(".cpu") ? CPU_DIVISORS : BYTE_DIVISORS;
  const divisorErrors = when(
    isKnown && quantityOf(divisor).nanos !== 0n && !divisors.includes(divisor),
    invalid(`${path}.divisor`, divisor, `must be one of ${divisors.join(", ")}`),
  );
  if (into === "file" && !containerName) return [required(`${path}.containerName`), ...divisorErrors];
  if (!resource) return [required(`${path}.resource`)];
  return isKnown ? divisorErrors : [notSupported(`${path}.resource`, resource, RESOURCES)];
}
