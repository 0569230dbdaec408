import { LIST_COST } from "../cost/limits.ts";
import { bounded, type CallEstimate, exactly, type Operand, UNBOUNDED } from "../cost/sizes.ts";
import { BYTES, type CelType, DYN, INT, listType, STRING } from "../types.ts";
import { CelList, checkListSize, listOf } from "../values/collections.ts";
import { checkDeadline } from "../values/deadline.ts";
import { compare } from "../values/order.ts";
import { equals, fail, sizeOf, typeNameOf, type Value } from "../values/values.ts";
import { A, type Costs, fn, method, ORDERED_TYPES, type Overload } from "./overload.ts";

const BASE_COST = LIST_COST + 1;
const LIST = listType(A);
const BY_RESULT: Costs = { cost: () => BASE_COST, resultCost: sizeOf };

/** The list functions that are new in 1.34. */
export const LIST_RESHAPING_FUNCTIONS: Overload[] = [
  method("slice", [LIST, INT, INT], LIST, slice, {
    ...BY_RESULT,
    estimate: (list, from, to) => building(constantOf(to, list.size.max) - constantOf(from, 0)),
  }),
  method("reverse", [LIST], LIST, ({ size, at }) => new CelList(size, (index) => at(size - 1 - index)), {
    ...BY_RESULT,
    estimate: (list) => building(list.size.max),
  }),
  fn("lists.range", [INT], listType(INT), (size) => new CelList(Math.max(Number(size), 0), BigInt), {
    ...BY_RESULT,
    estimate: (size) => building(constantOf(size, UNBOUNDED)),
  }),
  method("flatten", [listType(LIST)], LIST, (list) => flatten(list, 1n), {
    cost: (list) => BASE_COST + list.size,
    estimate: (list) => building(list.size.max),
  }),
  method("flatten", [listType(DYN), INT], listType(DYN), flatten, {
    cost: (list, depth) => BASE_COST + list.size * Math.max(Number(depth), 0),
    estimate: (list, depth) => building(list.size.max, constantOf(depth, UNBOUNDED)),
  }),
  method("distinct", [LIST], LIST, distinct, { cost: squareCost, estimate: (list) => estimateSquare(list, DYN) }),
  ...ORDERED_TYPES.flatMap((type) => [
    method("sort", [listType(type)], listType(type), (list) => sortByKeys(list, list), {
      cost: squareCost,
      estimate: (list) => estimateSquare(list, type),
    }),
    method("@sortByKeys", [LIST, listType(type)], LIST, sortByKeys, {
      cost: (_, keys) => squareCost(keys),
      estimate: (_, keys) => estimateSquare(keys, type),
    }),
  ]),
];

function constantOf({ constant }: Operand, otherwise: number): number {
  return typeof constant === "bigint" ? Math.max(Number(constant), 0) : otherwise;
}

function building(count: number, factor = 1): CallEstimate {
  const size = count < 0 ? UNBOUNDED : bounded(count);
  return { cost: BASE_COST + Math.ceil(size * factor), size: exactly(size) };
}

function squareFactor(typeName: string): number {
  return typeName === STRING.name || typeName === BYTES.name ? 2.1 : 2;
}

function squareCost(list: CelList): number {
  return BASE_COST + (list.size === 0 ? 0 : Math.floor(list.size ** 2 * squareFactor(typeNameOf(list.at(0)))));
}

function estimateSquare({ size }: Operand, itemType: CelType): CallEstimate {
  return building(size.max ** 2, squareFactor(itemType.name));
}

function slice(list: CelList, from: bigint, to: bigint): CelList {
  if (from < 0n || from > to || to > list.size) fail(`cannot slice(${from}, ${to}) a list of ${list.size}`);
  return new CelList(Number(to - from), (index) => list.at(Number(from) + index));
}

function flatten(list: CelList, depth: bigint): CelList {
  if (depth < 0n) fail("level must be non-negative");
  const items: Value[] = [];
  const gather = (from: CelList, levels: bigint): void => {
    for (const item of from) {
      checkDeadline();
      if (item instanceof CelList && levels > 0n) gather(item, levels - 1n);
      else checkListSize(items.push(item));
    }
  };
  gather(list, depth);
  return listOf(items);
}

function distinct(list: CelList): CelList {
  return listOf([...list].filter((item, index, all) => !all.slice(0, index).some((it) => equals(item, it))));
}

function sortByKeys(list: CelList, keys: CelList): CelList {
  const keyed = Array.from(keys, (key, index) => ({ key, item: list.at(index) }));
  if (new Set(keyed.map(({ key }) => typeNameOf(key))).size > 1) fail("list elements must have the same type");
  return listOf(keyed.sort((a, b) => compare(a.key, b.key)).map(({ item }) => item));
}
