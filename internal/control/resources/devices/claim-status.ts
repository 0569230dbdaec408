import { MAX_CONSUMERS } from "../../../api/device-claims.ts";
import { type FieldError, forbidden, invalid } from "../../../api/field-error.ts";
import type * as dra from "../../../api/generated/resource-v1.ts";
import type { NameRule } from "../../../api/names.ts";
import { formatCidr } from "../../../net/ip.ts";
import { parseLegacyCidr } from "../../../net/legacy.ts";
import { gate } from "../pod/gated-fields.ts";
import { checkEach, checkImmutable, uniqueness } from "../validation/basics.ts";
import { atMostBytes, fields, ifSet, optionalName, present, requiredOneOf, when } from "../validation/combinators.ts";
import { checkConditions } from "../validation/conditions.ts";
import { checkNodeSelector } from "../validation/node-selector.ts";
import { requestReference, usesSharedCapacity } from "./claim-spec.ts";
import {
  checkConfiguration,
  checkDriverData,
  checkDriverName,
  checkLabelName,
  checkPoolName,
  listOf,
  MAX_ITEMS,
  setOf,
} from "./parts.ts";

type Status = dra.ResourceClaimStatus;
type DeviceId = Pick<dra.AllocatedDeviceStatus, "driver" | "pool" | "device" | "shareID">;

const MAX_CONDITIONS = 8;
const MAX_ADDRESSES = 16;

const resultsOf = ({ allocation }: Status) => allocation?.devices.results ?? [];
const idOf = ({ driver, pool, device, shareID = "" }: DeviceId) => `${driver}/${pool}/${device}/${shareID}`;

const SHARING_GATES = [
  gate((status: Status): DeviceId[] => [...resultsOf(status), ...(status.devices ?? [])], "shareID"),
  gate(resultsOf, "consumedCapacity"),
];
const BINDING_GATES = [
  gate(resultsOf, "bindingConditions"),
  gate(resultsOf, "bindingFailureConditions"),
  gate(({ allocation }: Status) => [allocation], "allocationTimestamp"),
];

export function prepareClaimStatus({ spec, status }: dra.ResourceClaim, old: Status): void {
  for (const drop of [...BINDING_GATES, ...(usesSharedCapacity(spec) ? [] : SHARING_GATES)]) drop(status, old);
  // Whoever frees a device need not know that its driver reported on it.
  const freed = new Set(resultsOf(old).map(idOf)).difference(new Set(resultsOf(status).map(idOf)));
  status.devices = status.devices?.filter((device) => !freed.has(idOf(device)));
}

/** The path of the first result that newly gives admin access. */
export function adminResultPath(status: Status, old: Status): string | undefined {
  if (resultsOf(old).some(({ adminAccess }) => adminAccess)) return undefined;
  const index = resultsOf(status).findIndex(({ adminAccess }) => adminAccess);
  return index < 0 ? undefined : `status.allocation.devices.results[${index}].adminAccess`;
}

export function checkClaimStatus({ metadata, spec, status }: dra.ResourceClaim, old: Status): FieldError[] {
  const { allocation } = status;
  return [
    ...checkConsumers("status.reservedFor", status.reservedFor),
    ...checkDeviceStatuses(status),
    ...checkMayReserve(status, old, metadata.deletionTimestamp !== undefined),
    ...(allocation && old.allocation
      ? checkImmutable("status.allocation", allocation, old.allocation)
      : allocationCheck(spec)("status.allocation", allocation)),
  ];
}

const checkConsumers = setOf<dra.ResourceClaimConsumerReference>(
  MAX_CONSUMERS,
  fields({ resource: present, name: present, uid: present }),
  "uid",
);

function checkMayReserve({ reservedFor, allocation }: Status, old: Status, isDeleted: boolean): FieldError[] {
  const path = "status.reservedFor";
  if (reservedFor === undefined) return [];
  if (allocation === undefined) return [forbidden(path, "a claim must be allocated before it is reserved")];
  const consumers = new Set(old.reservedFor?.map((consumer) => JSON.stringify(consumer)));
  const grows = reservedFor.some((consumer) => !consumers.has(JSON.stringify(consumer)));
  return when(isDeleted && grows, forbidden(path, "nothing may be added once the claim is being deleted"));
}

const uuidErrors: NameRule = (text) =>
  /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(text) ? [] : ["must be a UUID in lowercase, with dashes"];

const ID_CHECKS = {
  driver: checkDriverName,
  pool: checkPoolName,
  device: checkLabelName,
  shareID: optionalName(uuidErrors),
};

function allocationCheck(spec: dra.ResourceClaimSpec) {
  const request = requestReference(spec);
  const configuration = ifSet<dra.DeviceAllocationConfiguration>(
    fields({ source: requiredOneOf("FromClaim", "FromClass"), requests: setOf(MAX_ITEMS, request) }),
    checkConfiguration,
  );
  return fields<dra.AllocationResult>({
    devices: fields<dra.DeviceAllocationResult>({
      results: listOf(MAX_ITEMS, fields<dra.DeviceRequestAllocationResult>({ request, ...ID_CHECKS })),
      // Those of the classes, and those of the claim.
      config: listOf(2 * MAX_ITEMS, configuration),
    }),
    nodeSelector: checkNodeSelector,
  });
}

function checkDeviceStatuses(status: Status): FieldError[] {
  const allocated = new Set(resultsOf(status).map(idOf));
  const unique = uniqueness();
  return checkEach("status.devices", status.devices, (path, device) => [
    ...checkDeviceStatus(path, device),
    ...when(!allocated.has(idOf(device)), invalid(path, idOf(device), "must be a device that the claim has")),
    ...unique(`${path}.deviceID`, idOf(device)),
  ]);
}

const interfaceAddressErrors: NameRule = (text) => {
  const cidr = parseLegacyCidr(text);
  return cidr && formatCidr(cidr) === text
    ? []
    : ["must be an address and a prefix length in canonical form, as in '10.9.8.7/24'"];
};

const checkDeviceStatus = fields<dra.AllocatedDeviceStatus>({
  ...ID_CHECKS,
  conditions: ifSet(
    listOf(MAX_CONDITIONS, () => []),
    checkConditions,
  ),
  data: ifSet(checkDriverData),
  networkData: fields<dra.NetworkDeviceData>({
    interfaceName: atMostBytes(256),
    hardwareAddress: atMostBytes(128),
    ips: setOf(MAX_ADDRESSES, optionalName(interfaceAddressErrors)),
  }),
});
