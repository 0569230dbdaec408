import { type FieldError, forbidden, invalid, notSupported, required } from "../../../api/field-error.ts";
import { NAMESPACES } from "../../../api/generated/core-v1.ts";
import type * as dra from "../../../api/generated/resource-v1.ts";
import { own } from "../../../api/json.ts";
import { dnsSubdomainErrors, labelValueErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { find } from "../../apiserver/admission/look-up.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import { checkName, checkOneOf, checkRequired } from "../validation/basics.ts";
import {
  type Check,
  each,
  fields,
  ifSet,
  optionalName,
  positive,
  requiredOneOf,
  when,
} from "../validation/combinators.ts";
import { checkAttributeName, checkConfiguration, checkLabelName, listOf, MAX_ITEMS, setOf } from "./parts.ts";
import { compileSelectors, type SelectorsCheck } from "./selectors.ts";

type Spec = dra.ResourceClaimSpec;
/** Says how many devices of which class are wanted. */
type Demand = dra.ExactDeviceRequest | dra.DeviceSubRequest;

const MAX_ALTERNATIVES = 8;
const ADMIN_LABEL = "resource.kubernetes.io/admin-access";

function demandsOf({ devices }: Spec): Demand[] {
  return (devices.requests ?? []).flatMap(({ exactly, firstAvailable = [] }) =>
    exactly ? [exactly, ...firstAvailable] : firstAvailable,
  );
}

export function setClaimDefaults(spec: Spec): void {
  for (const demand of demandsOf(spec)) {
    demand.allocationMode ??= "ExactCount";
    if (demand.allocationMode === "ExactCount") demand.count ??= 1;
    for (const toleration of demand.tolerations ?? []) toleration.operator ??= "Equal";
  }
}

/** Sharing a device's capacity is a feature that is off. */
export function usesSharedCapacity(spec: Spec): boolean {
  const hasDistinct = spec.devices.constraints?.some(({ distinctAttribute }) => distinctAttribute !== undefined);
  return hasDistinct || demandsOf(spec).some(({ capacity }) => capacity);
}

/** As upstream, this leaves `tolerations` and `distinctAttribute`, though their features are off too. */
export function dropGatedClaimFields(spec: Spec, old: Spec | undefined): void {
  if (old !== undefined && usesSharedCapacity(old)) return;
  for (const demand of demandsOf(spec)) delete demand.capacity;
}

export async function checkDeviceClaim(path: string, spec: Spec): Promise<FieldError[]> {
  const checkSelectors = await compileSelectors(demandsOf(spec).map(({ selectors }) => selectors));
  const references = fields<{ requests?: string[] }>({ requests: setOf(MAX_ITEMS, requestReference(spec)) });
  return fields<dra.DeviceClaim>({
    requests: setOf(MAX_ITEMS, (at, request: dra.DeviceRequest) => checkRequest(at, request, checkSelectors), "name"),
    constraints: listOf(MAX_ITEMS, ifSet<dra.DeviceConstraint>(references, checkConstraint)),
    config: listOf(MAX_ITEMS, ifSet<dra.DeviceClaimConfiguration>(references, checkConfiguration)),
  })(`${path}.devices`, spec.devices);
}

/** Passes the name of one of the claim's requests, or `request/alternative`. */
export function requestReference({ devices }: Spec): Check<string> {
  const names = new Set(
    devices.requests?.flatMap(({ name, firstAvailable = [] }) => [
      name,
      ...firstAvailable.map((it) => `${name}/${it.name}`),
    ]),
  );
  return (path, name) => [
    ...name.split("/", 2).flatMap((segment) => checkLabelName(path, segment)),
    ...when(!names.has(name), invalid(path, name, "must name a request of the claim, or be 'request/subrequest'")),
  ];
}

/** Access to devices that others are using is for namespaces that are labelled for it. `path` is of the field that asks. */
export async function checkAdminAccess(path: string | undefined, namespace: string, { cluster }: RequestContext) {
  if (path === undefined) return [];
  const labels = (await find(cluster, NAMESPACES, { name: namespace }))?.metadata.labels;
  const why = `admin access to devices needs the label ${ADMIN_LABEL}: "true" on the namespace`;
  return when(own(labels, ADMIN_LABEL) !== "true", forbidden(path, why));
}

export function adminRequestPath({ devices }: Spec): string | undefined {
  const index = devices.requests?.findIndex(({ exactly }) => exactly?.adminAccess) ?? -1;
  return index < 0 ? undefined : `spec.devices.requests[${index}].adminAccess`;
}

function checkRequest(path: string, request: dra.DeviceRequest, checkSelectors: SelectorsCheck): FieldError[] {
  const { name, exactly, firstAvailable } = request;
  const why = "set exactly one of `exactly` and `firstAvailable`";
  const demand = ifSet<Demand>(checkDemand, fields({ selectors: checkSelectors, tolerations: each(checkToleration) }));
  const alternative = ifSet<dra.DeviceSubRequest>(fields({ name: checkLabelName }), demand);
  return [
    ...checkLabelName(`${path}.name`, name),
    ...when(!exactly && !firstAvailable, required(path, why)),
    ...when(exactly && firstAvailable, invalid(path, undefined, why)),
    ...demand(`${path}.exactly`, exactly),
    ...setOf<dra.DeviceSubRequest>(MAX_ALTERNATIVES, alternative, "name")(`${path}.firstAvailable`, firstAvailable),
  ];
}

function checkDemand(path: string, { deviceClassName, allocationMode, count }: Demand): FieldError[] {
  const errors = checkRequired(`${path}.deviceClassName`, deviceClassName, dnsSubdomainErrors);
  if (allocationMode === "ExactCount") return [...errors, ...positive(`${path}.count`, count)];
  if (allocationMode !== "All")
    return [...errors, notSupported(`${path}.allocationMode`, allocationMode, ["All", "ExactCount"])];
  return [...errors, ...when(count, invalid(`${path}.count`, count, "must be unset when allocationMode is All"))];
}

function checkToleration(path: string, { key, operator, value = "", effect }: dra.DeviceToleration): FieldError[] {
  return [
    ...optionalName(qualifiedNameErrors)(`${path}.key`, key),
    ...requiredOneOf("Equal", "Exists")(`${path}.operator`, operator),
    ...(operator === "Equal" ? checkName(`${path}.value`, value, labelValueErrors) : []),
    ...when(operator === "Exists" && value, invalid(`${path}.value`, value, "Exists takes no value")),
    ...checkOneOf(`${path}.effect`, effect, ["NoExecute", "NoSchedule"]),
  ];
}

function checkConstraint(path: string, { matchAttribute, distinctAttribute }: dra.DeviceConstraint): FieldError[] {
  const name = matchAttribute ?? distinctAttribute;
  if (name === undefined) return [required(`${path}.matchAttribute`)];
  const at = `${path}.${matchAttribute === undefined ? "distinctAttribute" : "matchAttribute"}`;
  return [
    ...checkAttributeName(at, name),
    ...when(name && !name.includes("/"), invalid(at, name, "must include a domain")),
  ];
}
