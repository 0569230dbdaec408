import { BOOL, INT, listType, mapType, optionalType } from "../types.ts";
import { CelList, CelMap, listOf } from "../values/collections.ts";
import { Duration, NANOS_PER_SECOND, Timestamp } from "../values/time.ts";
import { fail, Optional, sizeOf, Uint, type Value } from "../values/values.ts";
import { A, B, fn, method, type Overload, planned } from "./overload.ts";

const OPTIONAL = optionalType(A);
const LIST = listType(A);
const MAP = mapType(B, A);
const YEAR_ONE_NANOS = -62135596800n * NANOS_PER_SECOND;

export const OPTIONAL_FUNCTIONS: Overload[] = [
  fn("optional.of", [A], OPTIONAL, (value) => new Optional(value)),
  fn("optional.ofNonZeroValue", [A], OPTIONAL, (value) => (isZero(value) ? Optional.NONE : new Optional(value))),
  fn("optional.none", [], OPTIONAL, () => Optional.NONE),
  method("hasValue", [OPTIONAL], BOOL, ({ value }) => value !== undefined),
  method("value", [OPTIONAL], A, ({ value }) => (value === undefined ? fail("optional.none() dereference") : value)),
  method("or", [OPTIONAL, OPTIONAL], OPTIONAL, planned),
  method("orValue", [OPTIONAL, A], A, planned),
  fn("_[?_]", [LIST, INT], OPTIONAL, planned),
  fn("_[?_]", [MAP, B], OPTIONAL, planned),
  ...["_[_]", "_[?_]"].flatMap((name) => [
    fn(name, [optionalType(LIST), INT], OPTIONAL, planned),
    fn(name, [optionalType(MAP), B], OPTIONAL, planned),
  ]),
  method("first", [LIST], OPTIONAL, (list) => new Optional(list.size > 0 ? list.at(0) : undefined)),
  method("last", [LIST], OPTIONAL, (list) => new Optional(list.size > 0 ? list.at(list.size - 1) : undefined)),
  fn("optional.unwrap", [listType(OPTIONAL)], LIST, unwrap),
  method("unwrapOpt", [listType(OPTIONAL)], LIST, unwrap),
];

function unwrap(list: CelList): CelList {
  const values = Array.from(list, (item) => (item instanceof Optional ? item.value : fail("an item is not optional")));
  return listOf(values.filter((value) => value !== undefined));
}

function isZero(value: Value): boolean {
  if (value instanceof Uint) return value.value === 0n;
  if (value instanceof Duration) return value.nanos === 0n;
  if (value instanceof Timestamp) return value.nanos === YEAR_ONE_NANOS;
  if (value instanceof CelList || value instanceof CelMap || value instanceof Uint8Array) return sizeOf(value) === 0;
  return !value && !Number.isNaN(value);
}
