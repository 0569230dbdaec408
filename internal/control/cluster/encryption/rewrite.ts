import { REGISTRY_PREFIX } from "../../../api/storage-keys.ts";
import type { Encryption } from "../../../encryption/encryption.ts";
import { keyAfter, prefixRange } from "../../../kine/keys.ts";
import type { KeyValue, Store } from "../../../kine/store.ts";
import { allEnded } from "../../../lifecycle/run.ts";

const PAGE_SIZE = 200;

/** The stored values that `encryption` would write otherwise, opened. Throws for one that it cannot open. */
export async function* stalePages(store: Store, encryption: Encryption): AsyncGenerator<KeyValue[]> {
  const range = prefixRange(REGISTRY_PREFIX);
  for (let more = true; more; ) {
    const page = await store.range({ ...range, limit: PAGE_SIZE });
    yield page.entries.flatMap((entry) => {
      const { value, isStale } = encryption.open(entry.key, entry.value);
      range.key = keyAfter(entry.key);
      return isStale ? { ...entry, value } : [];
    });
    more = page.more;
  }
}

/** Writes each again as it is, through the store that seals. One that has changed since is sealed already. */
export async function rewrite(sealing: Store, entries: readonly KeyValue[]): Promise<void> {
  await allEnded(
    entries.map(({ key, value, modRevision }) =>
      sealing.transact({
        compare: [{ key, target: "modRevision", operator: "=", operand: modRevision }],
        success: [{ kind: "put", key, value, lease: "keep" }],
      }),
    ),
  );
}
