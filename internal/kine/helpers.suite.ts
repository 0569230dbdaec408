import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { prefixRange } from "./keys.ts";

export const ALL = prefixRange("");
export const bytes = (text) => Buffer.from(text, "latin1");
export const text = (value) => Buffer.from(value).toString("latin1");
export const putOf = (key, value = "v", rest = {}) => ({ kind: "put", key, value: bytes(value), ...rest });
export const put = (store, ...args) => store.transact({ success: [putOf(...args)] });
export const remove = (store, range) => store.transact({ success: [{ kind: "delete", ...range }] });
export const get = async (store, key, revision) => plain((await store.range({ key, revision })).entries[0]);
export const keysOf = async (store, range = ALL) => (await store.range(range)).entries.map(({ key }) => key);
export const failure = (code, rest = {}) => ({ name: "StoreError", code, ...rest });

/** The same data with each value as text, so that it compares and prints well. */
export function plain(data) {
  if (data instanceof Uint8Array) return text(data);
  if (Array.isArray(data)) return data.map(plain);
  if (typeof data !== "object") return data;
  return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, plain(value)]));
}

export function startWatch(store, request) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const batches = store.watch({ progress: true, ...request }, stop.signal)[Symbol.asyncIterator]();
  return {
    stop: () => stop.abort(),
    next: () => batches.next(),
    /** The batches up to the one that reaches the revision. */
    async until(revision) {
      const seen = [];
      while ((seen.at(-1)?.revision ?? 0) < revision) {
        const { value, done } = await batches.next();
        if (done) throw new Error(`the watch ended before revision ${revision}`);
        seen.push(plain(value));
      }
      return seen;
    },
    async events(revision) {
      return (await this.until(revision)).flatMap(({ events }) => events);
    },
  };
}

/** The files under the directory that hold this text. They are read by another process, which spares our locks. */
export function filesHolding(directory, needle) {
  const { stdout } = spawnSync("grep", ["-rlaF", needle, directory], { encoding: "utf8" });
  return stdout.split("\n").filter(Boolean);
}

export function temporaryDirectory() {
  const path = mkdtempSync(join(tmpdir(), "proa-store-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}
