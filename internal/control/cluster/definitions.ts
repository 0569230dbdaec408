import { createHash } from "node:crypto";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../api/generated/apiextensions-v1.ts";
import { groupResourceOf, type Resource } from "../../api/object.ts";
import type { Client } from "../../client/client.ts";

/** A custom kind that proa itself defines. */
export interface OwnKind {
  resource: Resource<unknown>;
  description: string;
  properties: Record<string, object>;
  /** The JSON path of each column that kubectl shows, by its heading. */
  columns: Record<string, string>;
  hasStatusSubresource?: boolean;
}

const CHECKSUM_ANNOTATION = "proa.io/checksum";

/** Writes the kind's CustomResourceDefinition, unless this very one is there. It is served a moment later. */
export async function ensureDefinition(client: Client, kind: OwnKind, signal: AbortSignal): Promise<void> {
  const name = groupResourceOf(kind.resource);
  const spec = renderSpec(kind);
  const checksum = sha256(JSON.stringify(spec));
  const selection = { fieldSelector: `metadata.name=${name}`, metadataOnly: true, signal };
  const [existing] = (await client.list(CUSTOM_RESOURCE_DEFINITIONS, selection)).items;
  if (existing?.metadata.annotations?.[CHECKSUM_ANNOTATION] === checksum) return;
  const metadata = { name, annotations: { [CHECKSUM_ANNOTATION]: checksum } };
  const body = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata, spec };
  const options = { fieldManager: "proa", signal };
  await client.patch(CUSTOM_RESOURCE_DEFINITIONS, { name }, { type: "apply", body, force: true }, options);
}

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

export function field(type: "string" | "boolean" | "integer", description: string, more: object = {}): object {
  return { type, description, ...more };
}

export function struct(description: string, properties: Record<string, object>, more: object = {}): object {
  return { type: "object", description, properties, ...more };
}

function renderSpec({ resource, description, properties, columns, hasStatusSubresource }: OwnKind): object {
  const { group, version, plural, kind, namespaced } = resource;
  const served = {
    name: version,
    served: true,
    storage: true,
    schema: { openAPIV3Schema: struct(description, properties) },
    additionalPrinterColumns: [
      ...Object.entries(columns).map(([name, jsonPath]) => ({ name, type: "string", jsonPath })),
      { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
    ],
    ...(hasStatusSubresource && { subresources: { status: {} } }),
  };
  return { group, names: { plural, kind }, scope: namespaced ? "Namespaced" : "Cluster", versions: [served] };
}
