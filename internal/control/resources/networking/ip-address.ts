import { type FieldError, required } from "../../../api/field-error.ts";
import { IP_ADDRESSES, type IPAddress, type ParentReference } from "../../../api/generated/networking-v1.ts";
import { dnsSubdomainErrors, pathSegmentErrors } from "../../../api/names.ts";
import { groupResourceOf, keyText } from "../../../api/object.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { nameColumn } from "../tables/common.ts";
import { canonicalIpErrors } from "../validation/addresses.ts";
import { checkImmutable } from "../validation/basics.ts";
import { fields, optionalName, requiredName } from "../validation/combinators.ts";

const PARENT_PATH = "spec.parentRef";

const checkParent = fields<ParentReference>({
  group: optionalName(dnsSubdomainErrors),
  resource: requiredName(pathSegmentErrors),
  name: requiredName(pathSegmentErrors),
  namespace: optionalName(pathSegmentErrors),
});

export const ipAddressStrategy: Strategy<IPAddress> = {
  resource: IP_ADDRESSES,
  nameErrors: canonicalIpErrors,
  validate: checkIpAddress,
  validateUpdate: (address, old) => [
    ...checkIpAddress(address),
    ...checkImmutable(PARENT_PATH, address.spec.parentRef, old.spec.parentRef),
  ],
  columns: [nameColumn, { name: "ParentRef", description: "The object that holds the address.", cell: parentText }],
};

function checkIpAddress({ spec }: IPAddress): FieldError[] {
  return spec.parentRef ? checkParent(PARENT_PATH, spec.parentRef) : [required(PARENT_PATH)];
}

function parentText({ spec: { parentRef } }: IPAddress): string {
  if (parentRef === undefined) return "<none>";
  const { group = "", resource = "", namespace, name = "" } = parentRef;
  return `${groupResourceOf({ group, plural: resource }).toLowerCase()}/${keyText({ namespace, name })}`;
}
