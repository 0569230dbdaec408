import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import type { CustomResourceDefinition } from "../../internal/api/generated/apiextensions-v1.ts";
import { checkout } from "./tools.ts";

/** Real projects' install manifests, which are not in this repository: a YAML file or a folder for each. */
export const CORPUS = process.env.PROA_MANIFESTS ?? join(checkout, "../shared/corpus/manifests");
export const hasCorpus = existsSync(CORPUS);
export const NO_CORPUS = `there are no manifests in ${CORPUS}: set PROA_MANIFESTS`;

/** Parsing blocks for seconds, which is longer than a connection may idle. */
export function readCorpusDefinitions(folder = "**"): CustomResourceDefinition[] {
  return globSync(`${CORPUS}/${folder}/*.yaml`)
    .flatMap((file) => loadAll(readFileSync(file, "utf8")) as (CustomResourceDefinition | null)[])
    .filter((object): object is CustomResourceDefinition => object?.kind === "CustomResourceDefinition");
}
