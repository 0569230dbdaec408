import { DecodeError } from "../../../api/codec/decode-error.ts";
import { isRecord } from "../../../api/json.ts";
import { describeStep, fieldStep, readStep, sortBySteps } from "./steps.ts";

/**
 * A set of paths, held as FieldsV1 itself so that nothing is parsed or printed: a tree of steps, in which a path is a
 * member if it ends at `{}` or at a node with the key ".". Undefined is the empty set. Sets are never changed, and an
 * operation that changes nothing gives back its first argument.
 */
export type FieldSet = FieldNode | undefined;

export interface FieldNode {
  readonly [step: string]: FieldNode;
}

export type Branch = [step: string, set: FieldNode];

/** The set of one path, the empty one. */
export const MEMBER: FieldNode = Object.freeze({});
const SELF = ".";

/** To find that an object has any key is to list them all, and one node may be asked once for each manager. */
const wideNodes = new WeakSet<FieldNode>();
const WIDE_NODE_STEPS = 64;

/** Takes over `branches`, and sorts them. */
export function setOf(hasSelf: boolean, branches: Branch[]): FieldSet {
  if (branches.length === 0) return hasSelf ? MEMBER : undefined;
  const node: Record<string, FieldNode> = hasSelf ? { [SELF]: MEMBER } : {};
  for (const [step, set] of sortBySteps(branches)) node[step] = set;
  return node;
}

/** From paths such as `spec.replicas`. */
export function setOfPaths(paths: readonly string[]): FieldSet {
  const sets = paths.map((path) => path.split(".").reduceRight((set, name) => ({ [fieldStep(name)]: set }), MEMBER));
  return sets.reduce<FieldSet>(union, undefined);
}

export function isMember(set: FieldSet): boolean {
  if (set === undefined) return false;
  if (set === MEMBER || SELF in set) return true;
  if (wideNodes.has(set)) return false;
  const width = Object.keys(set).length;
  if (width >= WIDE_NODE_STEPS) wideNodes.add(set);
  return width === 0;
}

export function withSelf(set: FieldSet): FieldNode {
  if (set === undefined) return MEMBER;
  return isMember(set) ? set : { [SELF]: MEMBER, ...set };
}

export function branchesOf(set: FieldSet): Branch[] {
  return set === undefined ? [] : Object.entries(set).filter(([step]) => step !== SELF);
}

/** The set with each branch replaced by what `change` makes of it. */
export function mapBranches(
  set: FieldNode,
  hasSelf: boolean,
  change: (branch: FieldNode, step: string) => FieldSet,
): FieldSet {
  const node: Record<string, FieldNode> = hasSelf ? { [SELF]: MEMBER } : {};
  let isSame = hasSelf === isMember(set);
  let hasBranches = false;
  for (const step in set) {
    const branch = set[step];
    if (step === SELF || branch === undefined) continue;
    const changed = change(branch, step);
    isSame &&= changed === branch;
    if (changed === undefined) continue;
    node[step] = changed;
    hasBranches = true;
  }
  if (isSame) return set;
  return hasBranches ? node : setOf(hasSelf, []);
}

export function union(a: FieldSet, b: FieldSet): FieldSet {
  if (a === undefined || b === undefined || a === b) return a ?? b;
  const hasSelf = isMember(a) || isMember(b);
  const shared = mapBranches(a, hasSelf, (branch, step) => union(branch, b[step]));
  const added = branchesOf(b).filter(([step]) => a[step] === undefined);
  return added.length === 0 ? shared : setOf(hasSelf, [...branchesOf(shared), ...added]);
}

export function difference(a: FieldSet, b: FieldSet): FieldSet {
  if (a === undefined || b === undefined) return a;
  return mapBranches(a, isMember(a) && !isMember(b), (branch, step) => difference(branch, b[step]));
}

export function intersection(a: FieldSet, b: FieldSet): FieldSet {
  if (a === undefined || b === undefined) return undefined;
  return mapBranches(a, isMember(a) && isMember(b), (branch, step) => intersection(branch, b[step]));
}

/** Each member, such as `.spec.containers[name="web"].image`. Those of a node come before what lies below them. */
export function describePaths(set: FieldSet, prefix = ""): string[] {
  const branches = branchesOf(set).map(([step, branch]) => ({ path: prefix + describeStep(step), branch }));
  return [
    ...branches.filter(({ branch }) => isMember(branch)).map(({ path }) => path),
    ...branches.flatMap(({ path, branch }) => describePaths(branch, path)),
  ];
}

/** Reads FieldsV1 that a client wrote. Throws a `DecodeError` if it is none. */
export function readFieldSet(fieldsV1: unknown): FieldSet {
  return setOf(false, branchesOf(readNode(fieldsV1)));
}

function readNode(value: unknown): FieldNode {
  if (value === null || value === undefined) return MEMBER;
  if (!isRecord(value)) throw new DecodeError("fieldsV1 must hold objects alone");
  const branches = new Map<string, FieldNode>();
  for (const key of Object.keys(value)) {
    const step = key === SELF ? undefined : readStep(key);
    if (step !== undefined) branches.set(step, readNode(value[key]));
  }
  return setOf(SELF in value, [...branches]) ?? MEMBER;
}
