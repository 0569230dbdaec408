import { compareBytes } from "./json.ts";

const MATURITY = ["alpha", "beta", undefined];

/** Orders a group's versions, the preferred first: v2, v1, v2beta1, v1beta2, v1alpha1, and then any others by name. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [rankOf(a), rankOf(b)];
  const differing = left.findIndex((part, index) => part !== right[index]);
  return differing < 0 ? compareBytes(a, b) : (right[differing] ?? 0) - (left[differing] ?? 0);
}

function rankOf(version: string): number[] {
  const [isStandard, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  return isStandard === undefined ? [-1, 0, 0] : [MATURITY.indexOf(stage), Number(major), Number(minor)];
}
