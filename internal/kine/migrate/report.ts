import type { Migrated } from "./migrate.ts";

export function renderReport(migrated: Migrated): string {
  const { resources, keys, leases, sourceRevision, revision, addedFiles, directory, warnings } = migrated;
  const counts = [...resources]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(
      ([name, count]) => `${String(count).padStart(8)}  ${name.replace(/\p{Cc}/gu, "?") || "(not under /registry)"}`,
    );
  const copied = revision === undefined ? "would copy" : "copied";
  return [
    ...counts,
    `${copied} ${keys} keys and ${leases} leases of revision ${sourceRevision}`,
    ...(addedFiles.length > 0 ? [`${copied} to ${directory}: ${addedFiles.join(", ")}`] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
    revision === undefined ? "this was a dry run: nothing has been changed" : `the target is at revision ${revision}`,
  ].join("\n");
}
