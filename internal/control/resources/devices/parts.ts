import { type FieldError, invalid, required, tooLong, tooMany } from "../../../api/field-error.ts";
import type { DeviceConfiguration } from "../../../api/generated/resource-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../api/names.ts";
import { checkCsiDriverName } from "../pod/checks/disks.ts";
import { checkEach, checkName, uniqueness } from "../validation/basics.ts";
import { atMostBytes, type Check, each, optionalName, when } from "../validation/combinators.ts";

/** Checks that several kinds of resource.k8s.io share. */

/** The bound on most lists: of requests, selectors, constraints and configurations. */
export const MAX_ITEMS = 32;
const MAX_DATA_BYTES = 10 * 1024;

type List<T> = readonly T[] | undefined | null;

export function listOf<T>(limit: number, check: Check<T>): Check<List<T>> {
  return (path, items) => {
    const count = items?.length ?? 0;
    return [...each(check)(path, items), ...when(count > limit, tooMany(path, count, limit))];
  };
}

/** A list whose items differ in the field `key`, or as a whole. */
export function setOf<T>(limit: number, check: Check<T>, key?: keyof T & string): Check<List<T>> {
  return (path, items) => {
    const unique = uniqueness();
    return [
      ...listOf(limit, check)(path, items),
      ...checkEach(path, items, (at, item) => (key ? unique(`${at}.${key}`, `${item[key]}`) : unique(at, `${item}`))),
    ];
  };
}

export const checkLabelName = optionalName(dnsLabelErrors);
export const checkDriverName = checkCsiDriverName;

export function checkPoolName(path: string, name: string): FieldError[] {
  if (name === "") return [required(path)];
  return [
    ...atMostBytes(253)(path, name),
    ...checkName(path, name, () => [...new Set(name.split("/").flatMap(dnsSubdomainErrors))]),
  ];
}

/** The name of an attribute or a capacity: an identifier, after an optional domain and a slash. */
export function checkAttributeName(path: string, name: string): FieldError[] {
  const [identifier = "", domain, ...more] = name.split("/").reverse();
  // Upstream lets a name with several slashes pass.
  if (more.length > 0) return [];
  return [
    ...(domain === undefined
      ? []
      : domain === ""
        ? [required(path, "the domain is empty")]
        : checkDriverName(path, domain)),
    ...(identifier === "" ? [required(path, "the name is empty")] : checkIdentifier(path, identifier)),
  ];
}

function checkIdentifier(path: string, value: string): FieldError[] {
  const detail = "must be a C identifier: use letters, digits and '_', and do not start with a digit";
  return [...atMostBytes(32)(path, value), ...when(!/^[A-Za-z_]\w*$/.test(value), invalid(path, value, detail))];
}

export function checkConfiguration(path: string, { opaque }: DeviceConfiguration): FieldError[] {
  if (opaque === undefined) return [required(`${path}.opaque`)];
  return [
    ...checkDriverName(`${path}.opaque.driver`, opaque.driver),
    ...checkDriverData(`${path}.opaque.parameters`, opaque.parameters),
  ];
}

/** Free-form JSON that only a driver understands. */
export function checkDriverData(path: string, data: unknown): FieldError[] {
  if (data === undefined || data === null) return [required(path)];
  if (Buffer.byteLength(JSON.stringify(data)) > MAX_DATA_BYTES) return [tooLong(path, MAX_DATA_BYTES)];
  return when(!isRecord(data), invalid(path, undefined, "must be a JSON object"));
}
