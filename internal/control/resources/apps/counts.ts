import { type FieldError, invalid } from "../../../api/field-error.ts";
import { clone } from "../../../api/json.ts";
import type { PartSubresource } from "../../apiserver/registry/strategy.ts";
import { checkNonNegative } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import type { Workload } from "./workload.ts";

type Counts = Partial<Record<string, number>>;

/** The `status` subresource of a workload whose status is counts of pods. `parts` are those that `replicas` includes. */
export function countsSubresource<T extends Workload>(...parts: (keyof T["status"] & string)[]) {
  return {
    type: "part",
    ignoredFields: ["spec"],
    prepareForUpdate(object: T, old: T): void {
      object.spec = clone(old.spec);
      // Its feature is off, so only an object that has it already keeps it.
      if (countsOf(old).terminatingReplicas === undefined) Reflect.deleteProperty(object.status, "terminatingReplicas");
    },
    validateUpdate(object: T, old: T): FieldError[] {
      const counts = countsOf(object);
      return [
        ...Object.entries(counts).flatMap(([name, count]) => checkNonNegative(`status.${name}`, count)),
        ...parts.flatMap((part) => checkAtMost(counts, part, "replicas")),
        ...checkAtMost(counts, "availableReplicas", "readyReplicas"),
        ...when(
          (counts.collisionCount ?? -Infinity) < (countsOf(old).collisionCount ?? -Infinity),
          invalid("status.collisionCount", counts.collisionCount ?? 0, "can only go up"),
        ),
      ];
    },
  } satisfies PartSubresource<T>;
}

function countsOf({ status }: Workload): Counts {
  return Object.fromEntries(Object.entries(status).filter(([, value]) => typeof value?.valueOf() === "number"));
}

function checkAtMost(counts: Counts, part: string, whole: string): FieldError[] {
  const count = counts[part] ?? 0;
  return when(count > (counts[whole] ?? 0), invalid(`status.${part}`, count, `cannot be more than status.${whole}`));
}
