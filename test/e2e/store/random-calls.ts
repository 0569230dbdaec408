import { bytes } from "../../../internal/kine/helpers.suite.ts";
import { seededRandom } from "../../support/seeded-random.ts";

const KEYS = ["\0", "a", "a\0", "ab", "b", "c", "d", "\xfe", "\xff", "\xff\xff"];
const VALUES = ["", "x", "y", "z", "\xff"];
const LEASES = [1n, 2n, -5n, 2n ** 63n - 1n];

/** Seeded requests of etcd's API, sound and unsound. `revision()` is the store's current one. */
export function randomCalls(seed, currentRevision) {
  const random = seededRandom(seed);
  const below = (bound) => Math.floor(random() * bound);
  const pick = (choices) => choices[below(choices.length)];
  const oneIn = (odds) => below(odds) === 0;
  const list = (most, make) => Array.from({ length: below(most + 1) }, make);
  const revision = () => Math.max(1, currentRevision() + 1 - below(20));
  const maybeRevision = (odds) => (oneIn(odds) ? revision() : 0);
  const key = () => bytes(oneIn(150) ? "" : pick(KEYS));
  const keys = () => pick([{ key: key() }, { key: key(), rangeEnd: key() }]);

  const range = (mayFail = true) => ({
    ...(oneIn(2) ? keys() : { key: bytes("\0"), rangeEnd: bytes("\0") }),
    revision: mayFail ? maybeRevision(3) : 0,
    limit: oneIn(2) ? 0 : below(5) - 1,
    ...(oneIn(2) && { sortOrder: pick(["NONE", "ASCEND", "DESCEND"]) }),
    ...(oneIn(2) && { sortTarget: pick(["KEY", "VERSION", "CREATE", "MOD", "VALUE"]) }),
    ...{ serializable: oneIn(4), keysOnly: oneIn(4), countOnly: oneIn(8) },
    ...{ minModRevision: maybeRevision(8), maxModRevision: maybeRevision(8) },
    ...{ minCreateRevision: maybeRevision(8), maxCreateRevision: maybeRevision(8) },
  });
  const put = (mayFail = true) => ({
    ...{ key: key(), value: bytes(pick(VALUES)), prevKv: oneIn(2) },
    ...(mayFail && { lease: oneIn(4) ? pick(LEASES) : 0n, ignoreValue: oneIn(15), ignoreLease: oneIn(10) }),
  });
  const removal = () => ({ ...(oneIn(2) ? keys() : { key: key() }), prevKv: oneIn(2) });
  const compare = () => ({
    ...keys(),
    result: pick(["EQUAL", "NOT_EQUAL", "LESS", "GREATER"]),
    ...pick([
      { target: "VALUE", value: bytes(pick(VALUES)) },
      { target: "LEASE", lease: pick([0n, ...LEASES]) },
      { target: "VERSION", version: below(3) },
      { target: "CREATE", createRevision: maybeRevision(2) },
      { target: pick(["MOD", "MOD", "VERSION"]), modRevision: maybeRevision(2) },
    ]),
  });

  // Which of several faults is reported differs, so either a transaction's puts or its ranges can fail.
  const transaction = (putsMayFail = oneIn(2), depth = 0) => {
    const operation = () => {
      if (oneIn(2)) return { requestPut: put(putsMayFail) };
      if (oneIn(2)) return { requestRange: range(!putsMayFail) };
      if (depth < 2 && oneIn(2)) return { requestTxn: transaction(putsMayFail, depth + 1) };
      return { requestDeleteRange: removal() };
    };
    return { compare: list(2, compare), success: list(3, operation), failure: list(2, operation) };
  };
  const comparableTransaction = () => {
    const request = transaction();
    return hidesOverlap(request) ? comparableTransaction() : request;
  };

  const lease = () => pick(LEASES);
  const calls = [
    // Alone, a put that lacks both its key and its lease is refused for the lease, and in a transaction for the key.
    [5, () => ["kv", "put", { ...put(), ...(oneIn(2) ? { ignoreValue: false } : { lease: 0n }) }]],
    [6, () => ["kv", "range", range()]],
    [6, () => ["kv", "txn", comparableTransaction()]],
    [1, () => ["kv", "deleteRange", removal()]],
    [1, () => (oneIn(3) ? ["kv", "compact", { revision: revision() }] : ["lease", "leaseLeases", {}])],
    [1, () => ["lease", "leaseGrant", { id: lease(), ttl: pick([100_000, 200_000, 200_000, 2n ** 62n]) }]],
    [1, () => ["lease", pick(["leaseRevoke", "leaseKeepAlive", "leaseTimeToLive"]), { id: lease(), keys: oneIn(2) }]],
  ].flatMap(([weight, make]) => Array(weight).fill(make));

  return {
    call: () => pick(calls)(),
    watch: () => ({
      ...(oneIn(2) ? keys() : { key: bytes("\0"), rangeEnd: bytes("\0") }),
      ...(oneIn(2) ? { startRevision: revision() } : { watchId: pick([0, 0, 10, 11]) }),
      ...{ prevKv: oneIn(2), fragment: oneIn(2) },
      filters: oneIn(3) ? [pick(["NOPUT", "NODELETE"])] : [],
    }),
  };
}

/** etcd overlooks that a put and a delete meet where the delete has no upper bound, or is nested after the put. */
function hidesOverlap({ success, failure }) {
  const within = (operations) =>
    operations.flatMap((each) =>
      each.requestTxn ? within([...each.requestTxn.success, ...each.requestTxn.failure]) : each,
    );
  return [success, failure].some((branch) => {
    if (branch.some(({ requestTxn }) => requestTxn && hidesOverlap(requestTxn))) return true;
    const nested = within(branch.filter(({ requestTxn }) => requestTxn));
    const isUnbounded = ({ requestDeleteRange }) => requestDeleteRange?.rangeEnd?.equals(bytes("\0"));
    const has = (operations, kind) => operations.some((each) => each[kind]);
    return (
      (has(within(branch), "requestPut") && within(branch).some(isUnbounded)) ||
      (has(nested, "requestPut") && has(nested, "requestDeleteRange"))
    );
  });
}
