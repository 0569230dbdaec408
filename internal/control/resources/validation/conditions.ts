import { type FieldError, invalid, required, tooLong } from "../../../api/field-error.ts";
import type { Condition } from "../../../api/generated/meta-v1.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import { checkEach, checkName, checkNonNegative, checkOneOf, uniqueness } from "./basics.ts";
import { when } from "./combinators.ts";

const MAX_REASON_BYTES = 1024;
const MAX_MESSAGE_BYTES = 32 * 1024;

/** For the conditions that have the shared `meta/v1` type. */
export function checkConditions(path: string, conditions: readonly Condition[] | undefined | null): FieldError[] {
  const unique = uniqueness();
  return checkEach(
    path,
    conditions,
    (at, { type, status, observedGeneration, lastTransitionTime, reason, message }) => [
      ...unique(`${at}.type`, type),
      ...checkName(`${at}.type`, type, qualifiedNameErrors),
      ...checkOneOf(`${at}.status`, status, ["False", "True", "Unknown"]),
      ...checkNonNegative(`${at}.observedGeneration`, observedGeneration),
      ...when(!lastTransitionTime, required(`${at}.lastTransitionTime`)),
      ...checkReason(`${at}.reason`, reason),
      ...when(Buffer.byteLength(message) > MAX_MESSAGE_BYTES, tooLong(`${at}.message`, MAX_MESSAGE_BYTES)),
    ],
  );
}

function checkReason(path: string, reason: string): FieldError[] {
  if (reason === "") return [required(path)];
  const why = "must start with a letter, use letters, digits, '_', ',' and ':', and end with neither ',' nor ':'";
  return [
    ...when(!/^[A-Za-z](?:[\w,:]*\w)?$/.test(reason), invalid(path, reason, why)),
    ...when(Buffer.byteLength(reason) > MAX_REASON_BYTES, tooLong(path, MAX_REASON_BYTES)),
  ];
}
