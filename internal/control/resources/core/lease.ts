import type { FieldError } from "../../../api/field-error.ts";
import { LEASES, type Lease } from "../../../api/generated/coordination-v1.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkNonNegative } from "../validation/basics.ts";
import { positive } from "../validation/combinators.ts";

export const leaseStrategy: Strategy<Lease> = {
  resource: LEASES,
  allowsAnyPrefixOnUpdate: true,
  allowsBareFinalizers: true,
  createsOnUpdate: true,
  requiresResourceVersion: true,
  prepareForCreate: (lease) => dropCoordinatedElection(lease),
  prepareForUpdate: dropCoordinatedElection,
  validate: checkLease,
  validateUpdate: checkLease,
  columns: [
    nameColumn,
    { name: "Holder", description: "Who holds it.", cell: ({ spec }) => spec.holderIdentity ?? "" },
    ageColumn,
  ],
};

/** These fields belong to the gate CoordinatedLeaderElection, which is off. A lease that has them keeps them. */
function dropCoordinatedElection({ spec }: Lease, old?: Lease): void {
  if (old?.spec.strategy === undefined) delete spec.strategy;
  if (old?.spec.preferredHolder === undefined) delete spec.preferredHolder;
}

function checkLease({ spec }: Lease): FieldError[] {
  return [
    ...positive("spec.leaseDurationSeconds", spec.leaseDurationSeconds),
    ...checkNonNegative("spec.leaseTransitions", spec.leaseTransitions),
  ];
}
