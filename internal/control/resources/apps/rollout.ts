import { type FieldError, invalid } from "../../../api/field-error.ts";

import { checkNonNegative } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";

/** A number of pods, or a percentage of those that there should be. */
type Share = number | string | undefined;

const PERCENTAGE = /^\d+%$/;

export function checkShare(path: string, share: Share): FieldError[] {
  if (typeof share !== "string") return checkNonNegative(path, share);
  return when(!PERCENTAGE.test(share), invalid(path, share, "must be a number, or a percentage such as '25%'"));
}

export function checkShareOfWhole(path: string, share: Share): FieldError[] {
  const isTooMuch = PERCENTAGE.test(`${share}`) && Number.parseInt(`${share}`, 10) > 100;
  return [...checkShare(path, share), ...when(isTooMuch, invalid(path, share, "must not be more than 100%"))];
}

/** Text that is no number counts as zero. */
export function isZeroShare(share: Share = 0): boolean {
  return !/^(?:\d+%|[-+]?\d+)$/.test(`${share}`) || Number.parseInt(`${share}`, 10) === 0;
}
