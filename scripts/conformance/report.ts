import type { Entry } from "./entries.ts";
import type { Outcome } from "./run-suite.ts";

type Named = Pick<Entry, "id" | "sig" | "name">;

/** Without upstream's list, the entries are those that the tests name. */
export function entriesNamedBy(outcomes: readonly Outcome[]): Named[] {
  const named = outcomes.flatMap(({ ids, sig, title }) => ids.map((id) => ({ id, sig, name: title })));
  return [...new Map(named.map((entry) => [entry.id, entry])).values()];
}

/** A Markdown table by SIG, then each entry that is not shown everywhere. An entry passes if all its tests always did. */
export function renderReport(entries: readonly Named[], runs: ReadonlyMap<string, readonly Outcome[]>): string {
  const testsOf = ({ id }: Named, outcomes: readonly Outcome[]) => outcomes.filter(({ ids }) => ids.includes(id));
  const all = [...runs.values()].flat();
  const isCovered = (entry: Named) => testsOf(entry, all).length > 0;
  const verdict = (entry: Named, outcomes: readonly Outcome[]): string => {
    const statuses = testsOf(entry, outcomes).map(({ status }) => status);
    if (statuses.includes("failed")) return "fails";
    return statuses.length === 0 || statuses.includes("skipped") ? "not run" : "passes";
  };
  const row = (title: string, group: readonly Named[]) => [
    title,
    group.length,
    group.filter(isCovered).length,
    ...[...runs.values()].map((outcomes) => group.filter((entry) => verdict(entry, outcomes) === "passes").length),
  ];
  const header = ["SIG", "Entries", "Covered", ...[...runs.keys()].map((name) => `Pass on ${name}`)];
  const bySig = [...Map.groupBy(entries, ({ sig }) => sig)].sort(([a], [b]) => a.localeCompare(b));
  const table = [header, header.map(() => "---"), ...bySig.map(([sig, group]) => row(sig, group)), row("All", entries)];
  const rest = entries.flatMap((entry) => {
    const verdicts = [...runs].map(([name, outcomes]) => `${verdict(entry, outcomes)} on ${name}`);
    const wanting = isCovered(entry) ? verdicts.filter((text) => !text.startsWith("passes")) : ["no test"];
    return wanting.length === 0 ? [] : `${entry.id} ${entry.sig}: ${entry.name} (${wanting.join(", ")})`;
  });
  const known = new Set(entries.map(({ id }) => id));
  const strays = entriesNamedBy(all).filter(({ id }) => !known.has(id));
  const notes = [...rest, ...strays.map(({ id, name }) => `${id} is not on the list: ${name}`)];
  return [...table.map((cells) => `| ${cells.join(" | ")} |`), ...(notes.length > 0 ? ["", ...notes] : [])].join("\n");
}
