import { text } from "./helpers.suite.ts";
import { rangeContains } from "./keys.ts";

const NOTHING = { value: "", createRevision: 0, modRevision: 0, version: 0, lease: 0n };

function refuse(code) {
  throw Object.assign(new Error(code), { code });
}

const inRange = (state, range) =>
  [...state.values()].filter(({ key }) => rangeContains(range, key)).sort((a, b) => (a.key < b.key ? -1 : 1));

/** The store at its simplest: a whole copy of every revision, with values as text. */
export class Model {
  #states = [undefined, new Map()];
  #leases = new Set();
  #events = [];
  compacted = 0;

  get revision() {
    return this.#states.length - 1;
  }

  range(request, latest = this.#states.at(-1), revision = this.revision) {
    if (request.revision > this.revision) refuse("FutureRevision");
    if (request.revision > 0 && request.revision < this.compacted) refuse("Compacted");
    const all = inRange(request.revision > 0 ? this.#states[request.revision] : latest, request);
    const count = request.count || request.countOnly ? all.length : undefined;
    if (request.countOnly) return { revision, entries: [], more: false, count };
    const entries = all.slice(0, request.limit || undefined).map((e) => (request.keysOnly ? { ...e, value: "" } : e));
    return { revision, entries, more: entries.length < all.length, count };
  }

  transact(transaction) {
    const draft = { state: new Map(this.#states.at(-1)), events: [] };
    const result = this.#branch(transaction, draft);
    if (draft.events.length > 0) this.#states.push(draft.state);
    this.#events.push(...draft.events);
    return { ...result, revision: this.revision };
  }

  compact(revision) {
    if (revision <= this.compacted) refuse("Compacted");
    if (revision > this.revision) refuse("FutureRevision");
    this.compacted = revision;
  }

  grantLease(lease) {
    if (this.#leases.has(lease.id)) refuse("LeaseExists");
    this.#leases.add(lease.id);
    return lease;
  }

  revokeLease(id) {
    if (!this.#leases.delete(id)) refuse("LeaseNotFound");
    const attached = inRange(this.#states.at(-1), { key: "\0", end: "\0" }).filter(({ lease }) => lease === id);
    this.transact({ success: attached.map(({ key }) => ({ kind: "delete", key })) });
  }

  eventsFrom(revision, range) {
    return this.#events
      .filter(({ entry }) => entry.modRevision >= revision && rangeContains(range, entry.key))
      .map((event) => (event.entry.modRevision > this.compacted ? event : { ...event, previous: undefined }));
  }

  #branch({ compare, success, failure }, draft) {
    const succeeded = (compare ?? []).every((condition) => this.#holds(condition));
    return { succeeded, results: (succeeded ? success : failure).map((operation) => this.#run(operation, draft)) };
  }

  #holds({ target, operator, operand, ...range }) {
    const found = inRange(this.#states.at(-1), range);
    if (found.length === 0 && target === "value") return false;
    const right = target === "value" ? text(operand) : operand;
    return (found.length === 0 ? [NOTHING] : found).every(
      ({ [target]: left }) =>
        ({ "=": left === right, "!=": left !== right, "<": left < right, ">": left > right })[operator],
    );
  }

  #run(operation, draft) {
    const { kind } = operation;
    const next = this.revision + 1;
    if (kind === "transaction") return { kind, ...this.#branch(operation, draft) };
    if (kind === "range") return { kind, ...this.range(operation, draft.state, draft.events.length ? next : next - 1) };
    if (kind === "put") return { kind, previous: this.#put(operation, draft) };
    const found = inRange(draft.state, operation);
    for (const previous of found) {
      draft.state.delete(previous.key);
      draft.events.push({ kind, entry: { ...NOTHING, key: previous.key, modRevision: next }, previous });
    }
    return { kind, deleted: found.length, previous: operation.previous ? found : undefined };
  }

  #put({ key, value, lease = 0n, previous }, draft) {
    const old = draft.state.get(key);
    if (old === undefined && (value === "keep" || lease === "keep")) refuse("KeyNotFound");
    if (lease !== "keep" && lease !== 0n && !this.#leases.has(lease)) refuse("LeaseNotFound");
    const entry = {
      key,
      value: value === "keep" ? old.value : text(value),
      lease: lease === "keep" ? old.lease : lease,
      createRevision: old?.createRevision ?? this.revision + 1,
      modRevision: this.revision + 1,
      version: (old?.version ?? 0) + 1,
    };
    draft.state.set(key, entry);
    draft.events.push({ kind: "put", entry, previous: old });
    return previous ? old : undefined;
  }
}
