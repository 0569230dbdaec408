import { inspect } from "node:util";
import { expect } from "vitest";
import { bytes, plain, startWatch } from "./helpers.suite.ts";
import { Model } from "./model.suite.ts";
import { validateTransaction } from "./validate.ts";

const KEYS = ["\0", "a", "a\0", "ab", "b", "c", "\xfe", "\xff", "\xff\xff"];
const VALUES = ["", "x", "y", "\xff"];
const LEASES = [1n, 2n, 2n ** 63n - 1n];

/** Runs seeded batches of calls on a store and on the model, and compares every answer. */
export async function checkAgainstModel({ store, clock, seed, rounds = 150 }) {
  const model = new Model();
  const random = generators(seed, model);
  const settle = async (target, [method, argument]) => {
    try {
      return plain(await target[method](argument));
    } catch (error) {
      return { refused: error.code ?? error };
    }
  };
  for (let round = 0; round < rounds; round++) {
    for (const calls of [random.list(5, random.write), [["range", random.rangeRequest()]]]) {
      const expected = await Promise.all(calls.map((call) => settle(model, call)));
      const context = `round ${round}: ${inspect(plain(calls), { depth: null, breakLength: 120 })}`;
      expect(await Promise.all(calls.map((call) => settle(store, call))), context).toEqual(expected);
    }
    if (round % 3 === 0) await clock.advance(2000);
    const [range, fromRevision] = [random.range(), Math.max(model.compacted, random.revision() - 1, 1)];
    const watch = startWatch(store, { ...range, fromRevision, previous: true });
    expect(await watch.events(model.revision), `round ${round}`).toEqual(model.eventsFrom(fromRevision, range));
    watch.stop();
  }
}

export function generators(seed, model) {
  let state = seed;
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  const pick = (choices) => choices[below(choices.length)];
  const oneIn = (odds) => below(odds) === 0;
  const list = (most, make) => Array.from({ length: below(most + 1) }, make);
  const revision = () => Math.max(1, model.revision + 1 - below(15));
  const range = () => ({ key: pick(KEYS), end: oneIn(2) ? pick(KEYS) : undefined });
  const rangeRequest = () => ({
    ...range(),
    revision: oneIn(3) ? revision() : 0,
    limit: below(4),
    keysOnly: oneIn(4),
    count: oneIn(2),
    countOnly: oneIn(8),
  });
  const compare = () => ({
    ...range(),
    operator: pick(["=", "!=", "<", ">"]),
    ...pick([
      { target: "value", operand: bytes(pick(VALUES)) },
      { target: "lease", operand: pick([0n, ...LEASES]) },
      { target: "version", operand: below(3) },
      { target: pick(["createRevision", "modRevision"]), operand: oneIn(3) ? 0 : revision() },
    ]),
  });
  const put = () => ({
    kind: "put",
    key: pick(KEYS),
    value: oneIn(12) ? "keep" : bytes(pick(VALUES)),
    lease: oneIn(4) ? pick(["keep", ...LEASES]) : undefined,
    previous: oneIn(2),
  });
  const operation = (depth) => {
    if (oneIn(2)) return put();
    if (oneIn(3)) return { kind: "delete", ...range(), previous: oneIn(2) };
    return depth < 2 && oneIn(3) ? { kind: "transaction", ...body(depth + 1) } : { kind: "range", ...rangeRequest() };
  };
  const body = (depth) => ({
    compare: list(2, compare),
    success: list(3, () => operation(depth)),
    failure: list(2, () => operation(depth)),
  });
  const transaction = () => {
    const candidate = body(0);
    return isValidWrite(candidate) && !mayFailTwoWays(candidate) ? candidate : transaction();
  };
  const write = () => {
    if (!oneIn(5)) return ["transact", transaction()];
    const grant = ["grantLease", { id: pick(LEASES), ttlSeconds: 1_000_000 }];
    return pick([grant, grant, ["revokeLease", pick(LEASES)], ["compact", revision()]]);
  };
  return { list, range, rangeRequest, revision, write };
}

// Which of several faults is reported is each backend's own choice.
function mayFailTwoWays(transaction) {
  const within = ({ success, failure }) =>
    [...success, ...failure].flatMap((each) => (each.kind === "transaction" ? within(each) : each));
  const operations = within(transaction);
  return (
    operations.some(({ revision }) => revision) && operations.some(({ value, lease }) => value === "keep" || lease)
  );
}

// A transaction that only reads is not ordered with the writes submitted beside it.
function isValidWrite(transaction) {
  try {
    const { puts, deletes } = validateTransaction(transaction);
    return puts.size + deletes.length > 0;
  } catch {
    return false;
  }
}
