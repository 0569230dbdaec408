import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { load } from "js-yaml";
import { OperatorError } from "../../internal/errors/operator-error.ts";

/** One behaviour on upstream's list. Tests name it by `id`, so that they carry none of the list's text. */
export interface Entry {
  id: string;
  sig: string;
  name: string;
  description: string;
  /** Upstream's own test. */
  file: string;
}

/** Reads upstream's test/conformance/testdata/conformance.yaml. */
export async function readEntries(path: string): Promise<Entry[]> {
  try {
    const listed = load(await readFile(path, "utf8")) as { codename: string; description: string; file: string }[];
    return listed.map(({ codename, description, file }) => ({
      id: createHash("sha256").update(codename).digest("hex").slice(0, 6),
      sig: /^\[sig-([^\]]+)\]/.exec(codename)?.[1] ?? "other",
      name: codename.replace(/^\[sig-[^\]]+\] | \[Conformance\]/g, ""),
      description: description.trim(),
      file,
    }));
  } catch (cause) {
    const fix = "give test/conformance/testdata/conformance.yaml of Kubernetes 1.34";
    throw new OperatorError(`${path} is not a list of conformance tests`, { fix, cause });
  }
}
