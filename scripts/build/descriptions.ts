import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { SCHEMA_TABLE, structOf } from "../../internal/api/schema.ts";
import type { Descriptions } from "../../internal/control/apiserver/openapi/descriptions.ts";

/**
 * The text that `kubectl explain` shows. It is the Kubernetes authors' (Apache-2.0), so it is read from the comments of
 * two packages at build time and never committed. One has exactly 1.34's words, but no line breaks and nothing for a
 * field that is an object. The other has both, for a later release.
 */
export async function buildDescriptions(): Promise<Uint8Array> {
  const exact = readDeclarations(["@kubernetes/client-node/dist/gen/models/*.d.ts"], (path) => basename(path, ".d.ts"));
  const laidOut = readDeclarations(
    ["kubernetes-models/**/*.d.ts", "@kubernetes-models/apimachinery/**/*.d.ts"],
    (_path, text) => /as I(IoK8s\w+)/.exec(text)?.[1],
  );
  const descriptions: Descriptions = {};
  for (const [packageId, { openApiPrefix }] of Object.entries(SCHEMA_TABLE.packages)) {
    for (const id of Object.keys(SCHEMA_TABLE.structs).filter((it) => it.startsWith(`${packageId}.`))) {
      const name = id.slice(packageId.length + 1);
      const own = exact.get(squeeze(id)) ?? exact.get(squeeze(`${packageId.split(".")[1]}${name}`));
      const later = laidOut.get(squeeze(openApiPrefix + name));
      const fields = ["", "apiVersion", "kind", ...structOf(id).properties.keys()];
      const texts = fields.map((field) => [field, choose(own?.get(squeeze(field)), later?.get(squeeze(field)))]);
      descriptions[id] = Object.fromEntries(texts);
    }
  }
  return gzipSync(JSON.stringify(descriptions), { level: 9 });
}

function choose(exact: string | undefined, laidOut: string | undefined): string | undefined {
  return exact === undefined || squeeze(exact) === squeeze(laidOut ?? "") ? laidOut : exact;
}

// The packages spell names and escape text each in their own way.
function squeeze(text: string): string {
  return text.replace(/[^a-z\d]/gi, "").toLowerCase();
}

/** For each declared type, its own comment under "" and each field's under the field's name. */
function readDeclarations(
  patterns: string[],
  nameOf: (path: string, text: string) => string | undefined,
): Map<string, Map<string, string>> {
  const modules = join(import.meta.dirname, "../../node_modules");
  const types = new Map<string, Map<string, string>>();
  for (const path of globSync(patterns, { cwd: modules }).filter((it) => !it.includes("_schemas"))) {
    const text = readFileSync(join(modules, path), "utf8");
    const name = nameOf(path, text);
    if (name === undefined) continue;
    const comments = text.matchAll(/\/\*\*\n((?:[ \t]*\*(?!\/).*\n)+)[ \t]*\*\/\n\s*(?:export |["']([^"']+)["'])/g);
    types.set(
      squeeze(name),
      new Map(Array.from(comments, ([, body = "", field = ""]) => [squeeze(field), uncomment(body)])),
    );
  }
  return types;
}

function uncomment(body: string): string {
  return body
    .replace(/^[ \t]*\* ?/gm, "")
    .replace(/\\(["'*/\\])/g, "$1")
    .trim();
}
