import { type CallEstimate, type Operand, traversal } from "../cost/sizes.ts";
import { BOOL, BYTES, type CelType, DOUBLE, DURATION, INT, STRING, TIMESTAMP, typeParameter, UINT } from "../types.ts";
import { sizeOf, type Value } from "../values/values.ts";

/** What a call costs besides its arguments. Whatever is left out is 1. */
export interface Costs<Args extends readonly Value[] = Value[]> {
  cost?(...args: Args): number;
  /** Charged on top of `cost`, once the result is known. */
  resultCost?(result: Value): number;
  /** Upstream charges 1 for some calls whenever the checker could not tell which overload is meant. */
  flatCostIfAmbiguous?: boolean;
  estimate?(...operands: { [Index in keyof Args]: Operand }): CallEstimate;
}

/** One signature of a function, with its meaning and its costs. A method's receiver is its first parameter. */
export interface Overload extends Costs {
  name: string;
  isMethod: boolean;
  params: readonly CelType[];
  result: CelType;
  run(...args: Value[]): Value;
}

export interface Library {
  functions: ReadonlyMap<string, readonly Overload[]>;
  /** The types that an expression may name. */
  types: ReadonlyMap<string, CelType>;
}

function declarer(isMethod: boolean) {
  return <Args extends Value[], Result extends Value>(
    name: string,
    params: { [Index in keyof Args]: CelType<Args[Index]> },
    result: CelType<Result>,
    run: (...args: NoInfer<Args>) => NoInfer<Result>,
    costs?: Costs<NoInfer<Args>>,
  ): Overload => ({ name, isMethod, params, result, run, ...costs }) as unknown as Overload;
}

export const fn = declarer(false);
export const method = declarer(true);

export const A = typeParameter("A");
export const B = typeParameter("B");
export const ORDERED_TYPES: readonly CelType[] = [INT, UINT, DOUBLE, BOOL, DURATION, TIMESTAMP, STRING, BYTES];

/** For a signature that the planner carries out itself, since it does not evaluate every argument. */
export function planned(): never {
  throw new Error("the planner handles this call");
}

/** Reads its first argument this many times over. Upstream's estimate is a flat 1 for most such functions. */
export function reads(times = 1): Costs {
  return { cost: (text) => traversal(sizeOf(text) * times) };
}

/** As `reads`, and estimated so too. */
export function readsAsEstimated(sizeOfResult?: (operand: Operand) => CallEstimate["size"]): Costs {
  return {
    ...reads(),
    estimate: (operand) => ({ cost: traversal(operand.size.max), size: sizeOfResult?.(operand) }),
  };
}
