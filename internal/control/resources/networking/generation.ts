import { semanticEqual } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";

export function startGeneration({ metadata }: KubeObject): void {
  metadata.generation = 1;
}

export function countSpecChange<T extends KubeObject & { spec: unknown }>(object: T, old: T): void {
  if (!semanticEqual(object.spec, old.spec)) object.metadata.generation = (old.metadata.generation ?? 0) + 1;
}
