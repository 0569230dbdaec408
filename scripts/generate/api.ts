import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { METRICS_FACTS } from "../../internal/api/metrics-facts.ts";
import type { SchemaTable } from "../../internal/api/schema-table.ts";
import { readGoStructs } from "./go-types.ts";
import { deriveSchemaTable } from "./schemas.ts";
import { fileNameOf, renderPackage } from "./typescript.ts";
import { type Fetch, fetchUpstreamDocuments } from "./upstream-documents.ts";

/**
 * Writes the schema table, the discovery table and the types, from upstream's API server: its file and its answers.
 * The kinds of the metrics API, which it lacks, come from kubectl's file.
 */
export async function generateApi(
  programs: { apiServer: string; kubectl: string },
  fetch: Fetch,
  directory: string,
): Promise<void> {
  const documents = await fetchUpstreamDocuments(fetch);
  const resources = [...documents.resources, ...METRICS_FACTS];
  const structs = [
    ...readGoStructs(await readFile(programs.apiServer)),
    ...readGoStructs(await readFile(programs.kubectl)).filter((it) => it.packagePath.startsWith("k8s.io/metrics/")),
  ];
  const table = deriveSchemaTable(structs, { ...documents, resources });
  const files = new Map([
    ["schemas.json", renderSchemaTable(table)],
    ["discovery.json", `[\n${documents.resources.map((facts) => JSON.stringify(facts)).join(",\n")}\n]\n`],
  ]);
  for (const id of Object.keys(table.packages)) files.set(fileNameOf(id), renderPackage(id, table, resources));
  await rm(directory, { recursive: true, force: true });
  await mkdir(directory, { recursive: true });
  for (const [name, text] of files) await writeFile(join(directory, name), text);
}

// One struct a line, in order, so that a new release of Kubernetes gives a diff that can be read.
function renderSchemaTable({ packages, structs }: SchemaTable): string {
  const lines = (rows: Record<string, unknown>): string =>
    Object.keys(rows)
      .sort()
      .map((id) => `${JSON.stringify(id)}:${JSON.stringify(rows[id])}`)
      .join(",\n");
  return `{"packages":{\n${lines(packages)}\n},"structs":{\n${lines(structs)}\n}}\n`;
}
