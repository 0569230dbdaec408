import { type FieldError, invalid } from "../../../api/field-error.ts";
import type { Toleration } from "../../../api/generated/core-v1.ts";
import { labelValueErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { checkName, checkOneOf } from "./basics.ts";
import { each, when } from "./combinators.ts";

export const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

export const checkTolerations = each(checkToleration);

function checkToleration(path: string, toleration: Toleration): FieldError[] {
  const { key, operator = "", effect = "", tolerationSeconds } = toleration;
  return [
    ...(key
      ? checkName(`${path}.key`, key, qualifiedNameErrors)
      : when(operator !== "Exists", invalid(`${path}.operator`, operator, "must be Exists when there is no key"))),
    ...when(
      tolerationSeconds !== undefined && effect !== "NoExecute",
      invalid(`${path}.effect`, effect, "must be NoExecute when tolerationSeconds is set"),
    ),
    ...checkValue(`${path}.operator`, toleration),
    ...checkOneOf(`${path}.effect`, effect || undefined, TAINT_EFFECTS),
  ];
}

// Upstream reports a bad value under the operator's path.
function checkValue(path: string, { operator, value = "" }: Toleration): FieldError[] {
  if (operator === "Exists") return when(value, invalid(path, value, "Exists takes no value: remove it, or use Equal"));
  if (operator && operator !== "Equal") return checkOneOf(path, operator, ["Equal", "Exists"]);
  const problems = labelValueErrors(value);
  return when(problems.length > 0, invalid(path, value, `the value ${problems.join("; ")}`));
}
