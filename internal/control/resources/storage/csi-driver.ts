import type { FieldError } from "../../../api/field-error.ts";
import {
  CSI_DRIVERS,
  type CSIDriver,
  type CSIDriverSpec,
  type TokenRequest,
} from "../../../api/generated/storage-v1.ts";
import type { Column, Strategy } from "../../apiserver/registry/strategy.ts";
import { countSpecChange } from "../networking/generation.ts";
import { gate } from "../pod/gated-fields.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkImmutable, checkOneOf, checkRange, uniqueness } from "../validation/basics.ts";
import { between, fields, oneOf } from "../validation/combinators.ts";

const MIN_TOKEN_SECONDS = 600;
const MAX_TOKEN_SECONDS = 2 ** 32;

const dropUpdatePeriod = gate(({ spec }: CSIDriver) => [spec], "nodeAllocatableUpdatePeriodSeconds");

export const csiDriverStrategy: Strategy<CSIDriver> = {
  resource: CSI_DRIVERS,
  allowsAnyPrefixOnUpdate: true,
  requiresResourceVersion: true,
  setDefaults({ spec }) {
    spec.attachRequired ??= true;
    spec.podInfoOnMount ??= false;
    spec.storageCapacity ??= false;
    spec.fsGroupPolicy ??= "ReadWriteOnceWithFSType";
    spec.volumeLifecycleModes ??= ["Persistent"];
    spec.requiresRepublish ??= false;
    spec.seLinuxMount ??= false;
  },
  prepareForCreate: (driver) => dropUpdatePeriod(driver, undefined),
  prepareForUpdate(driver, old) {
    dropUpdatePeriod(driver, old);
    countSpecChange(driver, old);
  },
  validate: ({ spec }) => checkSpec("spec", spec),
  validateUpdate: ({ spec }, old) => [
    ...checkSpec("spec", spec),
    // Upstream spells this path so.
    ...checkImmutable("spec.attachedRequired", spec.attachRequired, old.spec.attachRequired),
    ...checkImmutable("spec.volumeLifecycleModes", spec.volumeLifecycleModes, old.spec.volumeLifecycleModes),
  ],
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    flagColumn("AttachRequired", "attachRequired", "Whether its volumes are attached before they are mounted."),
    flagColumn("PodInfoOnMount", "podInfoOnMount", "Whether it is told which pod a mount is for."),
    flagColumn("StorageCapacity", "storageCapacity", "Whether the scheduler heeds the capacity that it reports."),
    {
      name: "TokenRequests",
      description: "The audiences of the pod's tokens that it gets.",
      cell: ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join(",") ?? "<unset>",
    },
    flagColumn("RequiresRepublish", "requiresRepublish", "Whether its volumes are published again from time to time."),
    {
      name: "Modes",
      description: "The kinds of volume that it serves.",
      cell: ({ spec }) => spec.volumeLifecycleModes?.join(",") || "<none>",
    },
    ageColumn,
  ],
};

function flagColumn(name: string, field: keyof CSIDriverSpec, description: string): Column<CSIDriver> {
  return { name, type: "boolean", description, cell: ({ spec }) => spec[field] };
}

const checkSpec = fields<CSIDriverSpec>({
  fsGroupPolicy: oneOf("File", "None", "ReadWriteOnceWithFSType"),
  tokenRequests: checkTokenRequests,
  volumeLifecycleModes: (path, modes = []) =>
    modes.flatMap((mode) => checkOneOf(path, mode, ["Persistent", "Ephemeral"])),
  nodeAllocatableUpdatePeriodSeconds: between(10, Number.MAX_SAFE_INTEGER),
});

function checkTokenRequests(path: string, requests: TokenRequest[] | undefined): FieldError[] {
  const unique = uniqueness();
  return checkEach(path, requests, (at, { audience, expirationSeconds }) => {
    const repeated = unique(`${at}.audience`, audience);
    if (repeated.length > 0) return repeated;
    return checkRange(`${at}.expirationSeconds`, expirationSeconds, MIN_TOKEN_SECONDS, MAX_TOKEN_SECONDS);
  });
}
