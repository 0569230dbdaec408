import type { FieldFacts, ResourceFacts } from "../../internal/api/schema-table.ts";

/** Reads a path of a running upstream API server as JSON. */
export type Fetch = <T>(path: string) => Promise<T>;

export interface OpenApiSchema {
  required?: string[];
  properties?: Record<string, OpenApiSchema>;
  items?: OpenApiSchema;
  additionalProperties?: OpenApiSchema;
  enum?: string[];
  default?: unknown;
  "x-kubernetes-list-type"?: FieldFacts["listType"];
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-unions"?: object[];
  "x-kubernetes-map-type"?: FieldFacts["mapType"];
}

export interface UpstreamDocuments {
  /** In upstream's order of preference. */
  resources: ResourceFacts[];
  schemas: Map<string, OpenApiSchema>;
}

interface Listed extends Omit<ResourceFacts, "group" | "version" | "plural" | "singular" | "subresources"> {
  name: string;
  singularName: string;
  group?: string;
  version?: string;
}

export async function fetchUpstreamDocuments(fetch: Fetch): Promise<UpstreamDocuments> {
  const { groups } = await fetch<{ groups: { name: string; versions: { version: string }[] }[] }>("/apis");
  const documents: UpstreamDocuments = { resources: [], schemas: new Map() };
  const addSchemas = async (path: string): Promise<void> => {
    const openApi = await fetch<{ components: { schemas: Record<string, OpenApiSchema> } }>(`/openapi/v3${path}`);
    for (const [name, schema] of Object.entries(openApi.components.schemas)) documents.schemas.set(name, schema);
  };
  for (const path of ["/api", "/apis"]) await addSchemas(path);
  for (const { name: group, versions } of [{ name: "", versions: [{ version: "v1" }] }, ...groups]) {
    for (const { version } of versions) {
      const path = group === "" ? `/api/${version}` : `/apis/${group}/${version}`;
      const { resources } = await fetch<{ resources: Listed[] }>(path);
      documents.resources.push(...foldSubresources(group, version, resources));
      await addSchemas(path);
    }
  }
  return documents;
}

function foldSubresources(group: string, version: string, listed: Listed[]): ResourceFacts[] {
  return listed
    .filter(({ name }) => !name.includes("/"))
    .map(({ name: plural, singularName: singular, ...facts }) => ({
      group,
      version,
      plural,
      singular,
      ...facts,
      subresources: listed
        .filter(({ name }) => name.startsWith(`${plural}/`))
        .map(({ name, kind, group, version, verbs }) => ({
          name: name.slice(plural.length + 1),
          kind,
          group,
          version,
          verbs,
        })),
    }));
}
