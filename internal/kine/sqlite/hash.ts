import { setImmediate } from "node:timers/promises";
import { crc32 } from "node:zlib";
import type { Maintenance } from "../backend.ts";
import { keyAfter, keyToBytes, prefixRange } from "../keys.ts";
import type { KeyValue } from "../store.ts";
import { validateRevision } from "../validate.ts";
import type { Reader } from "./reader.ts";

const PAGE_KEYS = 64;

/** Covers the keys at the compacted revision and every change since, so how far a purge has come does not show. */
export async function hashHistory(reader: Reader, asked: number): ReturnType<Maintenance["hash"]> {
  const { position } = reader;
  const revision = asked > 0 ? asked : position.revision;
  validateRevision(revision, position);
  const base = Math.max(1, position.compactedRevision);
  let hash = 0;
  for (let range = prefixRange(""), more = true; more; ) {
    const page = await reader.range({ ...range, revision: base, limit: PAGE_KEYS });
    hash = page.entries.reduce(addEntry, hash);
    range = { ...range, key: keyAfter(page.entries.at(-1)?.key ?? "") };
    more = page.more;
    await setImmediate();
  }
  if (revision > base) {
    const changes = { ...prefixRange(""), fromRevision: base + 1, progress: true };
    for await (const batch of reader.watch(changes, new AbortController().signal)) {
      for (const { entry } of batch.events) if (entry.modRevision <= revision) hash = addEntry(hash, entry);
      if (batch.revision >= revision) break;
    }
  }
  return { hash, revision, compactedRevision: position.compactedRevision };
}

function addEntry(hash: number, { key, value, createRevision, modRevision, version, lease }: KeyValue): number {
  const numbers = `${key.length} ${value.length} ${createRevision} ${modRevision} ${version} ${lease} `;
  const withKey = crc32(keyToBytes(numbers + key), hash);
  // zlib takes a buffer without memory for a call to start over.
  return value.length === 0 ? withKey : crc32(value, withKey);
}
