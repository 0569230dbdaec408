import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { silentLogger } from "../../log/logger.ts";
import { readClusterKeys, writeClusterKeys } from "../snapshot/cluster-keys.ts";
import { inPages } from "../snapshot/contents.ts";
import { replaceDatabase } from "./replace.ts";
import { openStoppedDatabase } from "./sqlite-source.ts";
import { finishInterruptedRestore } from "./unfinished.ts";

// Once the budget is spent, nothing more is renamed or removed: the process might as well have been killed.
const budget = vi.hoisted(() => ({ steps: Number.POSITIVE_INFINITY }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  const limited =
    (call) =>
    (...args) =>
      budget.steps-- > 0 ? call(...args) : Promise.reject(new Error("killed"));
  return { ...real, rename: limited(real.rename), rm: limited(real.rm) };
});

const signal = new AbortController().signal;
const OLD = { files: { "raft.log": "old log", "state.db": "old", "state.db-wal": "old wal" } };
const OLD_KEYS = { token: "old token", "agent-token": "only the old one has this" };
const NEW_KEYS = { token: "new token", "tls/service.key": "new key" };
const entry = { key: "/a", value: Buffer.from("new"), createRevision: 2, modRevision: 3, version: 2, lease: 0n };
const contents = { revision: 3, pages: () => inPages([], [entry]) };

function filesIn(folder) {
  const names = Object.keys(OLD.files).filter((name) => existsSync(join(folder, name)));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "latin1")]));
}

test("a replacement that is killed at any step leaves all of the old, or all of the new with the old aside", async () => {
  const outcomes = [];
  for (let steps = 0, isWhole = false; !isWhole; steps++) {
    await using folder = await mkdtempDisposable(join(tmpdir(), "proa-replace-"));
    const [directory, database] = [folder.path, join(folder.path, "db")];
    await mkdir(join(database, "snapshots"), { recursive: true });
    for (const [name, text] of Object.entries(OLD.files)) await writeFile(join(database, name), text);
    await writeClusterKeys(directory, OLD_KEYS);

    budget.steps = steps;
    const replacing = replaceDatabase({ directory, contents, after: 100, keys: NEW_KEYS, nowMs: 0 }, signal);
    isWhole = await replacing.then(Boolean, () => false);
    budget.steps = Number.POSITIVE_INFINITY;
    await finishInterruptedRestore(directory, silentLogger);

    const aside = join(database, "old-19700101T000000Z");
    const old = existsSync(aside) ? aside : directory;
    outcomes.push(old === aside ? "new" : "old");
    expect(filesIn(join(old, "db"))).toEqual(OLD.files);
    expect(await readClusterKeys(old)).toEqual(OLD_KEYS);
    if (old === directory) continue;
    expect(await readClusterKeys(directory)).toEqual(NEW_KEYS);
    const names = readdirSync(database).filter((name) => !["lock", "restore.partial"].includes(name));
    expect(names).toEqual(["old-19700101T000000Z", "snapshots", "state.db"]);
    await using restored = await openStoppedDatabase(join(database, "state.db"));
    const [page] = await Array.fromAsync(restored.contents.pages());
    expect(page.entries).toEqual([{ ...entry, modRevision: 101, version: 3 }]);
  }
  expect(outcomes.join()).toMatch(/^(old,){3,}(new,){8,}new$/);
});
