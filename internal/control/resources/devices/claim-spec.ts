import { type FieldError, forbidden, invalid, notSupported, required } from "../../../api/field-error.ts";
import { NAMESPACES } from "../../../api/generated/core-v1.ts";
import type * as dra from "../../../api/generated/resource-v1.ts";
import { own } from "../../../api/json.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import { find } from "../../apiserver/admission/look-up.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import { gate } from "../pod/gated-fields.ts";
import { checkRequired } from "../validation/basics.ts";
import { type Check, fields, ifSet, positive, when } from "../validation/combinators.ts";
import { checkAttributeName, checkConfiguration, checkLabelName, listOf, MAX_ITEMS, setOf } from "./parts.ts";
import { loadSelectorsCheck, type SelectorsCheck } from "./selectors.ts";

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

const GATES = [
  gate(demandsOf, "tolerations"),
  gate(demandsOf, "capacity"),
  gate(({ devices }: Spec) => devices.constraints ?? [], "distinctAttribute"),
];

export function dropGatedClaimFields(spec: Spec, old: Spec | undefined): void {
  for (const drop of GATES) drop(spec, old);
}

export async function checkDeviceClaim(path: string, spec: Spec): Promise<FieldError[]> {
  const checkSelectors = await loadSelectorsCheck();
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
  const errors = checkLabelName(`${path}.name`, name);
  const why = "set exactly one of `exactly` and `firstAvailable`";
  if (!exactly && !firstAvailable) return [...errors, required(path, why)];
  if (exactly && firstAvailable) return [...errors, invalid(path, undefined, why)];
  const demand = ifSet<Demand>(checkDemand, fields({ selectors: checkSelectors }));
  const alternative = ifSet<dra.DeviceSubRequest>(fields({ name: checkLabelName }), demand);
  return [
    ...errors,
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

function checkConstraint(path: string, { matchAttribute, distinctAttribute }: dra.DeviceConstraint): FieldError[] {
  const at = `${path}.matchAttribute`;
  if (matchAttribute === undefined) return when(distinctAttribute === undefined, required(at));
  return [
    ...checkAttributeName(at, matchAttribute),
    ...when(matchAttribute && !matchAttribute.includes("/"), invalid(at, matchAttribute, "must include a domain")),
  ];
}
