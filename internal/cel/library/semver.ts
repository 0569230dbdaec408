import { compareBytes } from "../../api/json.ts";
import { BOOL, boxedType, INT, STRING } from "../types.ts";
import { Boxed, compareNumbers, fail } from "../values/values.ts";
import { comparisonMethods } from "./comparisons.ts";
import { fn, method, type Overload, readsAsEstimated } from "./overload.ts";

interface Version {
  /** Major, minor and patch. */
  numbers: bigint[];
  prerelease: (bigint | string)[];
}

export const SEMVER = boxedType<Version>("kubernetes.Semver");

const PARSING = readsAsEstimated();

export const SEMVER_FUNCTIONS: Overload[] = [
  fn("semver", [STRING], SEMVER, semverValue, PARSING),
  fn("semver", [STRING, BOOL], SEMVER, (text, lenient) => semverValue(lenient ? normalize(text) : text), PARSING),
  fn("isSemver", [STRING], BOOL, (text) => parse(text) !== undefined, PARSING),
  fn(
    "isSemver",
    [STRING, BOOL],
    BOOL,
    (text, lenient) => parse(lenient ? normalize(text) : text) !== undefined,
    PARSING,
  ),
  ...["major", "minor", "patch"].map((name, index) =>
    method(name, [SEMVER], INT, ({ content }) => BigInt.asIntN(64, content.numbers[index] ?? 0n)),
  ),
  ...comparisonMethods(SEMVER, compareVersions),
];

/** Fails if the text is no version by semver.org's rules. */
export function semverValue(text: string): Boxed<Version> {
  const version = parse(text) ?? fail(`${JSON.stringify(text)} is not a semantic version such as "1.2.3"`);
  return new Boxed(SEMVER.name, version, text.split("+")[0]);
}

function parse(text: string): Version | undefined {
  const [, core, tag, build] = /^(\d+\.\d+\.\d+)(?:-([\da-zA-Z.-]+))?(?:\+([\da-zA-Z.-]+))?$/.exec(text) ?? [];
  if (core === undefined || build?.split(".").includes("")) return undefined;
  const parts = [...core.split("."), ...(tag?.split(".") ?? [])];
  const isNumber = (part: string) => /^\d*$/.test(part);
  const isGoodNumber = (part: string) => /^(0|[1-9]\d{0,19})$/.test(part) && BigInt(part) < 2n ** 64n;
  if (!parts.filter(isNumber).every(isGoodNumber)) return undefined;
  const prerelease = parts.slice(3).map((part) => (isNumber(part) ? BigInt(part) : part));
  return { numbers: parts.slice(0, 3).map(BigInt), prerelease };
}

/** Drops a `v` and leading zeros, and fills in a missing minor or patch. */
function normalize(text: string): string {
  const [major = "", minor = "0", ...rest] = text.replace(/^v/, "").split(".");
  const parts = [major, minor, rest.length === 0 ? "0" : rest.join(".")];
  return parts.map((part) => part.replace(/^0+(?=\d)/, "").replace(/^(?=[+-].)/, "0")).join(".");
}

function compareVersions(a: Version, b: Version): number {
  // A release comes after its prereleases.
  const byRelease = Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0);
  return compareParts(a.numbers, b.numbers) || byRelease || compareParts(a.prerelease, b.prerelease);
}

function compareParts(a: (bigint | string)[], b: (bigint | string)[]): number {
  const index = a.findIndex((part, at) => part !== b[at]);
  const [left, right] = [a[index], b[index]];
  if (left === undefined || right === undefined) return a.length - b.length;
  if (typeof left === "string") return typeof right === "string" ? compareBytes(left, right) : 1;
  return typeof right === "string" ? -1 : compareNumbers(left, right);
}
