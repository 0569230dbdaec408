import type { CelType } from "../types.ts";
import type { Value } from "../values/values.ts";

/** Estimates stop growing here, as upstream's 64-bit ones do. */
export const UNBOUNDED = 2 ** 64;

export interface Size {
  readonly min: number;
  readonly max: number;
}

export const UNKNOWN_SIZE: Size = { min: 0, max: UNBOUNDED };

/** What an estimate knows of a call's argument. */
export interface Operand {
  readonly type: CelType;
  readonly size: Size;
  readonly hasKnownSize: boolean;
  /** The declared size of a list's items. */
  readonly itemSize: Size;
  readonly constant: Value | undefined;
}

/** The most that a call costs besides its arguments, and the size of its result if that is known. */
export interface CallEstimate {
  cost: number;
  size?: Size;
}

export function bounded(amount: number): number {
  return Math.min(amount, UNBOUNDED);
}

export function exactly(size: number): Size {
  return { min: size, max: size };
}

export function addSizes(a: Size, b: Size): Size {
  return { min: bounded(a.min + b.min), max: bounded(a.max + b.max) };
}

export function eitherSize(a: Size, b: Size): Size {
  return { min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) };
}

/** The cost of reading this many characters or bytes. */
export function traversal(size: number): number {
  return Math.ceil(bounded(size) * 0.1);
}

export function regexCost(textSize: number, patternSize: number): number {
  return traversal(textSize + 1) * Math.ceil(patternSize * 0.25);
}
