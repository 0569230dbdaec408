import type { KubeObject } from "../../../api/object.ts";
import { badRequestError } from "../../../api/status.ts";
import { createdAtColumn, nameColumn } from "../../resources/tables/common.ts";
import type { Presentation } from "../request.ts";

export interface TableOptions {
  apiVersion: string;
  presentation: Presentation;
  includeObject: "None" | "Metadata" | "Object";
  nowMs(): number;
}

const DEFAULT_COLUMNS = [nameColumn, createdAtColumn];

export function parseIncludeObject(query: URLSearchParams): TableOptions["includeObject"] {
  const given = query.get("includeObject") || "Metadata";
  if (given === "None" || given === "Metadata" || given === "Object") return given;
  throw badRequestError(`includeObject must be None, Metadata or Object, not ${JSON.stringify(given)}`);
}

export function columnDefinitions({ presentation: { columns = DEFAULT_COLUMNS } }: TableOptions): object[] {
  return columns.map(({ name, type = "string", format = "", description, wide, priority = wide ? 1 : 0 }) => {
    return { name, type, format, description, priority };
  });
}

export function tableRow(object: KubeObject, { apiVersion, presentation, includeObject, nowMs }: TableOptions): object {
  const { columns = DEFAULT_COLUMNS } = presentation;
  const partial = { kind: "PartialObjectMetadata", apiVersion, metadata: object.metadata };
  return {
    cells: columns.map(({ cell }) => cell(object, nowMs()) ?? null),
    conditions: presentation.rowConditions?.(object),
    object: { None: null, Metadata: partial, Object: object }[includeObject],
  };
}

/** One object as a table. In a watch, only the first has the columns. */
export function tableOf(
  object: KubeObject,
  options: TableOptions,
  { withColumns = true, withRow = true } = {},
): object {
  return {
    kind: "Table",
    apiVersion: options.apiVersion,
    metadata: { resourceVersion: object.metadata.resourceVersion },
    columnDefinitions: withColumns ? columnDefinitions(options) : null,
    rows: withRow ? [tableRow(object, options)] : [],
  };
}
