import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fullRun } from "../../../../test/support/full-run.ts";
import { temporaryDirectory } from "../../helpers.suite.ts";

const SEEDS = 1000;

/** In a process of its own, where the code runs faster than under the test runner. */
function runSeeds(folder, count) {
  const { stdout, stderr } = spawnSync(process.execPath, [join(folder, "simulate.suite.ts"), String(count)]);
  return { totals: stdout.length > 0 ? JSON.parse(stdout) : undefined, complaint: String(stderr) };
}

test(`${SEEDS} seeds keep every safety property, are linearizable and recover`, { timeout: 180_000 }, () => {
  const { totals, complaint } = runSeeds(import.meta.dirname, SEEDS);
  expect(complaint).toBe("");
  // A simulation in which little happens would show little.
  const least = { seeds: 1, answered: 20, terms: 3, crashes: 3, snapshots: 1, reshapes: 1 };
  for (const [name, count] of Object.entries(least)) expect(totals[name], name).toBeGreaterThanOrEqual(count * SEEDS);
});

test.for([
  {
    bug: "a follower acknowledges entries before they are on disk",
    file: "follower.ts",
    right: "Math.min(verified, journal.durableIndex)",
    wrong: "verified",
    caught: /lost entries|leader completeness/,
  },
  {
    bug: "a vote ignores the candidate's log",
    file: "election.ts",
    right: "mayVote && isCaughtUp",
    wrong: "mayVote",
    caught: /leader completeness/,
  },
  {
    bug: "a leader serves reads without asking a quorum",
    file: "leader.ts",
    right: "round <= confirmed",
    wrong: "true",
    caught: /linearizability/,
  },
  {
    bug: "a leader commits an earlier term's entry by counting",
    file: "leader.ts",
    right: " && log.termAt(index) === this.term",
    wrong: "",
    caught: /leader completeness/,
    isRare: true,
  },
  {
    bug: "a write is sent again to a new leader before its fate is known",
    file: "requests.ts",
    right: " || sentInTerm !== term",
    wrong: "",
    caught: /took effect twice/,
  },
])("a planted bug is caught: $bug", ({ file, right, wrong, caught, isRare = false }, { skip }) => {
  skip(isRare && !fullRun);
  const copy = temporaryDirectory();
  cpSync(import.meta.dirname, join(copy, "core"), { recursive: true });
  cpSync(join(import.meta.dirname, "../linearizable.suite.ts"), join(copy, "linearizable.suite.ts"));
  writeFileSync(join(copy, "package.json"), '{ "type": "module" }');
  const source = readFileSync(join(copy, "core", file), "utf8");
  expect(source).toContain(right);
  writeFileSync(join(copy, "core", file), source.replace(right, wrong));
  expect(runSeeds(join(copy, "core"), isRare ? 10 * SEEDS : SEEDS).complaint).toMatch(caught);
});
