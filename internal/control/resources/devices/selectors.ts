import { type FieldError, required } from "../../../api/field-error.ts";
import type { DeviceSelector } from "../../../api/generated/resource-v1.ts";
import { atMostBytes, type Check } from "../validation/combinators.ts";
import { listOf, MAX_ITEMS } from "./parts.ts";

const MAX_EXPRESSION_BYTES = 10 * 1024;

export type SelectorsCheck = Check<readonly DeviceSelector[] | undefined>;

export async function loadSelectorsCheck(): Promise<SelectorsCheck> {
  return listOf(MAX_ITEMS, (path, { cel }: DeviceSelector): FieldError[] =>
    cel ? atMostBytes(MAX_EXPRESSION_BYTES)(`${path}.cel.expression`, cel.expression) : [required(`${path}.cel`)],
  );
}
