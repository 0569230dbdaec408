import type { Key } from "../keys.ts";
import { leaseNotFoundError } from "../sqlite/leases.ts";
import {
  type BranchResult,
  type Compare,
  type KeyValue,
  NO_LEASE,
  type Operation,
  type OperationResult,
  type PutRequest,
  StoreError,
  type Transaction,
  type TransactionResult,
} from "../store.ts";
import { validateRevision } from "../validate.ts";
import type { Draft } from "./draft.ts";
import { DELETED } from "./history.ts";

/** The operations that will run. */
interface Path {
  succeeded: boolean;
  steps: (Exclude<Operation, { kind: "transaction" }> | ({ kind: "transaction" } & Path))[];
}

const ABSENT = { value: new Uint8Array(), createRevision: 0, modRevision: 0, version: DELETED, lease: NO_LEASE };

/** The single keys that the transactions name, and for each whether its value is needed. */
export function keysNamedBy(transactions: Transaction[], wanted = new Map<Key, boolean>()): Map<Key, boolean> {
  const want = (key: Key, withValue = false) => wanted.set(key, withValue || wanted.get(key) === true);
  for (const { compare = [], success = [], failure = [] } of transactions) {
    for (const { key, end, target } of compare) if (end === undefined) want(key, target === "value");
    for (const step of [...success, ...failure]) {
      if (step.kind === "transaction") keysNamedBy([step], wanted);
      else if (step.kind === "put") want(step.key, step.previous || step.value === "keep");
      else if (step.end === undefined) want(step.key, step.kind === "delete" ? step.previous : !step.keysOnly);
    }
  }
  return wanted;
}

/** Runs a valid transaction whose keys were read ahead. If it is refused, that is before its first change. */
export async function runTransaction(draft: Draft, transaction: Transaction): Promise<TransactionResult> {
  const result = await follow(draft, await choosePath(draft, transaction), draft.position.revision + 1);
  return { ...result, revision: draft.position.revision };
}

export async function deleteKeys(draft: Draft, keys: Key[], modRevision: number): Promise<void> {
  for (const key of keys) await draft.change({ ...ABSENT, key, modRevision });
}

// No key is written twice, so whether a step is refused does not depend on the steps before it.
async function choosePath(draft: Draft, { compare = [], success = [], failure = [] }: Transaction): Promise<Path> {
  let succeeded = true;
  for (const condition of compare) succeeded &&= await holds(draft, condition);
  const steps: Path["steps"] = [];
  for (const step of succeeded ? success : failure) {
    if (step.kind === "put") await checkPut(draft, step);
    if (step.kind === "range" && step.revision && step.revision > 0) validateRevision(step.revision, draft.position);
    steps.push(step.kind === "transaction" ? { kind: step.kind, ...(await choosePath(draft, step)) } : step);
  }
  return { succeeded, steps };
}

async function holds(draft: Draft, compare: Compare): Promise<boolean> {
  const { key, end, target, operator } = compare;
  const { entries } = await draft.range({ key, end, keysOnly: target !== "value" });
  if (entries.length === 0 && target === "value") return false;
  return (entries.length === 0 ? [ABSENT] : entries).every((entry) => {
    const [left, right] =
      compare.target === "value"
        ? [Buffer.compare(entry.value, compare.operand), 0]
        : [entry[compare.target], compare.operand];
    return { "<": left < right, ">": left > right, "=": left === right, "!=": left !== right }[operator];
  });
}

async function checkPut(draft: Draft, { key, value, lease = NO_LEASE }: PutRequest): Promise<void> {
  if (draft.entry(key) === undefined && (value === "keep" || lease === "keep")) {
    throw new StoreError("KeyNotFound", "cannot keep the value or lease of a key that does not exist");
  }
  if (lease !== "keep" && lease !== NO_LEASE && !(await draft.hasLease(lease))) throw leaseNotFoundError(lease);
}

async function follow(draft: Draft, { succeeded, steps }: Path, modRevision: number): Promise<BranchResult> {
  const results: OperationResult[] = [];
  for (const step of steps) results.push(await runStep(draft, step, modRevision));
  return { succeeded, results };
}

async function runStep(draft: Draft, step: Path["steps"][number], modRevision: number): Promise<OperationResult> {
  switch (step.kind) {
    case "put": {
      const old = draft.entry(step.key);
      await draft.change(entryAfter(step, old ?? { ...ABSENT, createRevision: modRevision }, modRevision));
      return { kind: "put", ...(step.previous && old && { previous: old }) };
    }
    case "delete": {
      const { entries } = await draft.range({ key: step.key, end: step.end, keysOnly: !step.previous });
      await deleteKeys(
        draft,
        entries.map(({ key }) => key),
        modRevision,
      );
      return { kind: "delete", deleted: entries.length, ...(step.previous && { previous: entries }) };
    }
    case "range":
      return { kind: "range", revision: draft.position.revision, ...(await draft.range(step)) };
    case "transaction":
      return { kind: "transaction", ...(await follow(draft, step, modRevision)) };
  }
}

function entryAfter(
  { key, value, lease = NO_LEASE }: PutRequest,
  old: Omit<KeyValue, "key">,
  modRevision: number,
): KeyValue {
  return {
    key,
    value: value === "keep" ? old.value : value,
    lease: lease === "keep" ? old.lease : lease,
    createRevision: old.createRevision,
    modRevision,
    version: old.version + 1,
  };
}
