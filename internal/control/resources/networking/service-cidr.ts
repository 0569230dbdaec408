import { type FieldError, immutable, invalid, required } from "../../../api/field-error.ts";
import { SERVICE_CIDRS, type ServiceCIDR } from "../../../api/generated/networking-v1.ts";
import { clone } from "../../../api/json.ts";
import { parseLegacyCidr } from "../../../net/legacy.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkCanonicalCidr } from "../validation/addresses.ts";
import { checkEach, checkImmutable } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { restoreMetadata } from "../validation/status-metadata.ts";

const PATH = "spec.cidrs";

export const serviceCidrStrategy: Strategy<ServiceCIDR> = {
  resource: SERVICE_CIDRS,
  allowsAnyPrefixOnUpdate: true,
  validate: ({ spec }) => checkCidrs(spec.cidrs),
  validateUpdate: ({ spec }, old) => checkOnlyGainsFamily(spec.cidrs, old.spec.cidrs),
  // Upstream keeps the status that a plain write sends, and lets either URL own any field.
  columns: [
    nameColumn,
    {
      name: "CIDRs",
      description: "The ranges that cluster IPs come from.",
      cell: ({ spec }) => spec.cidrs?.join(",") ?? "",
    },
    ageColumn,
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(serviceCidr, old) {
        serviceCidr.spec = clone(old.spec);
        restoreMetadata(serviceCidr, old);
      },
    },
  },
};

function checkCidrs(cidrs: string[] = []): FieldError[] {
  if (cidrs.length === 0) return [required(PATH, "give at least one range")];
  const onePerFamily = invalid(PATH, cidrs, "may hold only one range of each IP family");
  if (cidrs.length > 2) return [onePerFamily];
  const [first, second] = cidrs.map((text) => parseLegacyCidr(text)?.ip.family);
  return [
    ...checkEach(PATH, cidrs, checkCanonicalCidr),
    ...when(first !== undefined && first === second, onePerFamily),
  ];
}

function checkOnlyGainsFamily(cidrs: string[] = [], old: string[] = []): FieldError[] {
  if (cidrs.length < old.length || cidrs.length > 2) return [immutable(PATH, cidrs)];
  return [
    ...checkEach(PATH, old, (path, before, index) => checkImmutable(path, cidrs[index], before)),
    ...(cidrs.length > old.length ? checkCidrs(cidrs) : []),
  ];
}
