import type { ManagedFieldsEntry } from "../../../api/generated/meta-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { StatusError } from "../../../api/status.ts";
import { describePaths } from "./field-set.ts";
import { identityOf } from "./managers.ts";
import type { Conflict } from "./write.ts";

/** In upstream's words, which kubectl, Helm and operators show and match on. */
export function applyConflictError(conflicts: readonly Conflict[]): StatusError {
  const described = conflicts
    .toSorted((a, b) => compareBytes(identityOf(a.owner), identityOf(b.owner)))
    .map(({ owner, fields }) => ({ who: describeOwner(owner), paths: describePaths(fields) }));
  const causes = described.flatMap(({ who, paths }) =>
    paths.map((field) => ({ reason: "FieldManagerConflict", message: `conflict with ${who}`, field })),
  );
  const lines = described.flatMap(({ who, paths }) => [`conflicts with ${who}:`, ...paths.map((path) => `- ${path}`)]);
  const [first] = causes;
  const summary =
    first !== undefined && causes.length === 1
      ? `1 conflict: ${first.message}: ${first.field}`
      : `${causes.length} conflicts: ${lines.join("\n")}`;
  return new StatusError(409, "Conflict", `Apply failed with ${summary}`, { causes });
}

function describeOwner({ manager = "", operation, apiVersion, subresource }: ManagedFieldsEntry): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return `${JSON.stringify(manager)}${through}${operation === "Update" ? ` using ${apiVersion}` : ""}`;
}
