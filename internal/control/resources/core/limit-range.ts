import { randomUUID } from "node:crypto";
import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import { LIMIT_RANGES, type LimitRange, type LimitRangeItem } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { type NameRule, qualifiedNameErrors } from "../../../api/names.ts";
import { compareQuantities, millisOf } from "../../../api/quantity.ts";
import { roundResourceLists } from "../../../api/resource-lists.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkEach, checkName, uniqueness } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { allowsOvercommit, checkContainerResourceName, checkResourceName } from "../validation/resources.ts";

const TYPES = ["Pod", "Container", "PersistentVolumeClaim"];
const DEFAULT_LISTS = ["default", "defaultRequest"] as const;
const LISTS = ["max", "min", ...DEFAULT_LISTS, "maxLimitRequestRatio"] as const;
type List = (typeof LISTS)[number];

const ORDER: [lower: List, higher: List, blamed: List][] = [
  ["min", "max", "min"],
  ["min", "defaultRequest", "defaultRequest"],
  ["defaultRequest", "max", "defaultRequest"],
  ["defaultRequest", "default", "defaultRequest"],
  ["min", "default", "default"],
  ["default", "max", "default"],
];

export const limitRangeStrategy: Strategy<LimitRange> = {
  resource: LIMIT_RANGES,
  createsOnUpdate: true,
  setDefaults({ spec }) {
    for (const item of spec.limits ?? []) {
      if (item.type === "Container") setContainerDefaults(item);
      roundResourceLists(...LISTS.map((list) => item[list]));
    }
  },
  prepareForCreate({ metadata }) {
    metadata.name ||= randomUUID();
  },
  validate: checkLimitRange,
  validateUpdate: checkLimitRange,
};

function setContainerDefaults(item: LimitRangeItem): void {
  if (item.max) item.default = { ...item.max, ...item.default };
  if (item.min || item.default) item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
}

function checkLimitRange({ spec }: LimitRange): FieldError[] {
  const unique = uniqueness();
  return checkEach("spec.limits", spec.limits, (path, item) => [
    ...checkName(`${path}.type`, item.type, typeErrors),
    ...unique(`${path}.type`, item.type),
    ...checkItem(path, item),
  ]);
}

const typeErrors: NameRule = (type) =>
  type.includes("/") || TYPES.includes(type)
    ? qualifiedNameErrors(type)
    : [`must be ${TYPES.join(", ")}, or a name with a domain`];

function checkItem(path: string, item: LimitRangeItem): FieldError[] {
  const { type, min, max } = item;
  const misplaced: List[] = type === "Pod" ? DEFAULT_LISTS.filter((list) => item[list]) : [];
  const lists = LISTS.filter((list) => !misplaced.includes(list));
  const entries = lists.flatMap((list) => Object.keys(item[list] ?? {}).map((name) => ({ list, name })));
  const checkResource = type === "Pod" || type === "Container" ? checkContainerResourceName : checkResourceName;
  return [
    ...misplaced.map((list) =>
      forbidden(`${path}.${list}`, "is not for the type Pod: put it under the type Container"),
    ),
    ...entries.flatMap(({ list, name }) => checkResource(`${path}.${list}[${name}]`, name)),
    ...when(
      type === "PersistentVolumeClaim" && min?.storage === undefined && max?.storage === undefined,
      required(`${path}.limits`, "set min.storage or max.storage"),
    ),
    ...[...new Set(entries.map(({ name }) => name))].flatMap((name) =>
      checkAmounts(path, name, Object.fromEntries(lists.map((list) => [list, own(item[list], name)]))),
    ),
  ];
}

/** How the amounts given for one resource bear on each other. */
function checkAmounts(path: string, name: string, amounts: Partial<Record<List, string>>): FieldError[] {
  const blame = (list: List, why: string) => invalid(`${path}.${list}[${name}]`, amounts[list], why);
  const compare = (a: string | undefined, b: string | undefined) => (a && b ? compareQuantities(a, b) : 0);
  const { min, max, maxLimitRequestRatio: ratio } = amounts;
  const exceedsSpan =
    ratio && min && max && Number(millisOf(ratio)) / 1000 > Number(millisOf(max)) / Number(millisOf(min));
  return [
    ...ORDER.filter(([lower, higher]) => compare(amounts[lower], amounts[higher]) > 0).map(([lower, higher, blamed]) =>
      blame(blamed, `${lower} ${amounts[lower]} is greater than ${higher} ${amounts[higher]}`),
    ),
    ...when(compare(ratio, "1") < 0, blame("maxLimitRequestRatio", "must be at least 1")),
    ...when(exceedsSpan, blame("maxLimitRequestRatio", "must not be greater than max divided by min")),
    ...when(
      !allowsOvercommit(name) && compare(amounts.default, amounts.defaultRequest) !== 0,
      blame("defaultRequest", `must equal the default, since ${name} cannot be overcommitted`),
    ),
  ];
}
