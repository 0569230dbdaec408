import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { API_SERVICES } from "../../internal/api/generated/apiregistration-v1.ts";
import { FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS } from "../../internal/api/generated/flowcontrol-v1.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../internal/api/generated/rbac-v1.ts";
import { PRIORITY_CLASSES } from "../../internal/api/generated/scheduling-v1.ts";
import { apiVersionOf, type KubeList, type KubeObject, type Resource } from "../../internal/api/object.ts";
import type { Fetch } from "./upstream-documents.ts";

const RESOURCES: Resource<unknown>[] = [
  CLUSTER_ROLES,
  CLUSTER_ROLE_BINDINGS,
  ROLES,
  ROLE_BINDINGS,
  PRIORITY_CLASSES,
  PRIORITY_LEVEL_CONFIGURATIONS,
  FLOW_SCHEMAS,
  API_SERVICES,
];

/** Every object of its kind has this label, so the server adds it, as it does their annotations. */
const SHARED_LABELS = ["kubernetes.io/bootstrapping", "kube-aggregator.kubernetes.io/automanaged"];

type Listed = KubeObject & { status?: unknown; description?: string };

/** Writes the objects that upstream's API server makes by itself. It must be new, and have no controllers. */
export async function generateBootstrap(fetch: Fetch, directory: string): Promise<void> {
  const sections: string[] = [];
  for (const resource of RESOURCES) {
    const { items } = await fetch<KubeList<Listed>>(`/apis/${apiVersionOf(resource)}/${resource.plural}`);
    // Each object is a string: the server parses it at start, and so keeps none of them as objects.
    const lines = items.map((object) => JSON.stringify(JSON.stringify(factsOf(object))));
    sections.push(`"${resource.plural}":[\n${lines.join(",\n")}\n]`);
  }
  await mkdir(directory, { recursive: true });
  await writeFile(join(directory, "objects.json"), `{${sections.join(",")}}\n`);
}

function factsOf({ metadata, status: _status, description: _description, ...content }: Listed): unknown {
  const labels = Object.entries(metadata.labels ?? {}).filter(([name]) => !SHARED_LABELS.includes(name));
  const { name, namespace } = metadata;
  return {
    metadata: { name, namespace, ...(labels.length > 0 && { labels: Object.fromEntries(labels) }) },
    ...content,
  };
}
