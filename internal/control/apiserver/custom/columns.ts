import type { CustomResourceColumnDefinition } from "../../../api/generated/apiextensions-v1.ts";
import { goJson } from "../../../api/go-json.ts";
import { ExactInteger } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { parseRfc3339 } from "../../../api/time.ts";
import { nameColumn, since } from "../../resources/tables/common.ts";
import type { Column } from "../registry/strategy.ts";
import { parseJsonPath } from "./json-path.ts";

const AGE = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

/** As upstream's does, the table ends before the first column whose path cannot be read. */
export function printerColumns(definitions: CustomResourceColumnDefinition[] = [AGE]): Column<KubeObject>[] {
  const columns = [nameColumn];
  for (const { jsonPath, description = `The value at ${jsonPath}.`, type, ...rest } of definitions) {
    const find = parseJsonPath(jsonPath);
    if (find === undefined) break;
    const cell = (object: KubeObject, nowMs: number): unknown => cellOf(type, find(object)[0], nowMs);
    columns.push({ ...rest, type: type as Column<KubeObject>["type"], description, cell });
  }
  return columns;
}

/** Undefined where the value is not of the column's type. */
function cellOf(type: string, value: unknown, nowMs: number): unknown {
  if (value === undefined) return undefined;
  if (type === "string") return value === null ? "<no value>" : typeof value === "string" ? value : goJson(value);
  if (type === "date") return typeof value === "string" ? ageOf(value, nowMs) : undefined;
  if (type === "boolean") return typeof value === "boolean" ? value : undefined;
  if (value instanceof ExactInteger) return type === "integer" ? value : Number(value);
  if (typeof value !== "number") return undefined;
  return type === "integer" ? Math.trunc(value) : value;
}

function ageOf(time: string, nowMs: number): string {
  return time === "" || parseRfc3339(time) !== undefined ? since(time, nowMs) : "<invalid>";
}
