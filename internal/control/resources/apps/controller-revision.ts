import { required } from "../../../api/field-error.ts";
import { CONTROLLER_REVISIONS, type ControllerRevision } from "../../../api/generated/apps-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { parseApiVersion } from "../../../api/object.ts";
import { controllerOf } from "../../../api/owners.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable, checkNonNegative } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { untypedCountColumn } from "./columns.ts";

export const controllerRevisionStrategy: Strategy<ControllerRevision> = {
  resource: CONTROLLER_REVISIONS,
  requiresResourceVersion: true,
  validate: ({ data, revision }) => [
    ...when(!isRecord(data), required("data", "must be the object that this revision records")),
    ...checkNonNegative("revision", revision),
  ],
  validateUpdate: ({ data, revision }, old) => [
    ...checkNonNegative("revision", revision),
    ...checkImmutable("data", data, old.data),
  ],
  columns: [
    nameColumn,
    { name: "Controller", description: "The object that this is a revision of.", cell: controllerCell },
    untypedCountColumn("Revision", "Its place in that object's history.", ({ revision }) => revision),
    ageColumn,
  ],
};

function controllerCell(revision: ControllerRevision): string {
  const owner = controllerOf(revision);
  if (owner === undefined) return "<none>";
  const { group } = parseApiVersion(owner.apiVersion);
  return `${`${owner.kind}${group && `.${group}`}`.toLowerCase()}/${owner.name}`;
}
