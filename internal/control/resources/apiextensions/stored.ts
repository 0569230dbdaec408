import {
  CUSTOM_RESOURCE_DEFINITIONS,
  type CustomResourceColumnDefinition,
  type CustomResourceDefinition,
} from "../../../api/generated/apiextensions-v1.ts";
import { goJson } from "../../../api/go-json.ts";
import { type JsonObject, parseJson } from "../../../api/json.ts";
import { forEachSchema, type Schema } from "../../../api/openapi-schema.ts";
import type { Entry } from "../../apiserver/cache/entry.ts";
import { jsonFormat, type StoredFormat } from "../../apiserver/cache/stored-format.ts";
import { APPROVAL } from "./approval.ts";
import { isShared, PARTS, type Part, SHARED_NAMES } from "./shared-parts.ts";
import { withoutSchemas } from "./without-schemas.ts";

const whole = jsonFormat(CUSTOM_RESOURCE_DEFINITIONS, { toStored, fromStored });

/** Upstream stores a definition as JSON in `v1beta1`, a version that it no longer serves. */
export const definitionFormat: StoredFormat = {
  ...whole,
  decodeMetadata: (bytes) => whole.decodeMetadata(withoutSchemas(bytes)),
};

/** The definition with empty schemas, and without the metadata that can be as large as they are. */
export function decodeOutline({ bytes, revision }: Entry): CustomResourceDefinition {
  const outline = whole.decode(withoutSchemas(bytes)) as CustomResourceDefinition;
  const approval = outline.metadata.annotations?.[APPROVAL];
  const annotations = approval === undefined ? undefined : { [APPROVAL]: approval };
  const metadata = { ...outline.metadata, resourceVersion: String(revision), annotations, managedFields: undefined };
  return { ...outline, metadata };
}

export function decodeSchema(bytes: Uint8Array, version: string): Schema | undefined {
  const { spec } = fromStored(parseJson(new TextDecoder().decode(bytes)) as JsonObject) as CustomResourceDefinition;
  return spec.versions?.find(({ name }) => name === version)?.schema?.openAPIV3Schema;
}

interface StoredSpec extends JsonObject {
  versions?: JsonObject[];
  conversion?: { strategy: string; webhookClientConfig?: object; conversionReviewVersions?: string[] };
  preserveUnknownFields?: boolean;
}

function toStored({ kind, metadata, spec, status }: CustomResourceDefinition): object {
  const versions = spec.versions ?? [];
  const shared = new Set(PARTS.filter((part) => isShared(versions, part)));
  const storedPart = (index: number, part: Part): unknown => {
    const version = versions[index];
    if (part === "schema") forEachSchema(version?.schema?.openAPIV3Schema ?? {}, sortFreeValues);
    return part === "additionalPrinterColumns" ? version?.[part]?.map(storedColumn) : version?.[part];
  };
  const once = (part: Part): unknown => (shared.has(part) ? storedPart(0, part) : undefined);
  const ownParts = (index: number): JsonObject =>
    Object.fromEntries(PARTS.map((part) => [part, shared.has(part) ? undefined : storedPart(index, part)]));
  const { strategy = "None", webhook } = spec.conversion ?? {};
  const storedSpec: StoredSpec = {
    group: spec.group,
    version: versions[0]?.name,
    names: spec.names,
    scope: spec.scope,
    validation: once("schema"),
    subresources: once("subresources"),
    versions: versions.map((version, index) => ({ ...version, ...ownParts(index) })),
    additionalPrinterColumns: once("additionalPrinterColumns"),
    selectableFields: once("selectableFields"),
    conversion: {
      strategy,
      webhookClientConfig: webhook?.clientConfig,
      conversionReviewVersions: webhook?.conversionReviewVersions ?? undefined,
    },
    preserveUnknownFields: spec.preserveUnknownFields ?? false,
  };
  return { kind, apiVersion: "apiextensions.k8s.io/v1beta1", metadata, spec: storedSpec, status };
}

function fromStored(stored: JsonObject): object {
  const spec = stored.spec as StoredSpec;
  // The earliest definitions have one version, and no list of them.
  const listed: JsonObject[] = spec.versions ?? [{ name: spec.version, served: true, storage: true }];
  const versions = listed.map((version) => {
    const parts = Object.fromEntries(PARTS.map((part) => [part, spec[SHARED_NAMES[part]] ?? version[part]]));
    const columns = parts.additionalPrinterColumns as JsonObject[] | undefined;
    const additionalPrinterColumns = columns?.map((column) => ({ ...column, jsonPath: column.JSONPath }));
    return { ...version, ...parts, additionalPrinterColumns };
  });
  const { strategy = "None", webhookClientConfig: clientConfig, conversionReviewVersions } = spec.conversion ?? {};
  const conversion = { strategy, webhook: clientConfig && { clientConfig, conversionReviewVersions } };
  return {
    ...stored,
    spec: { ...spec, versions, conversion, preserveUnknownFields: spec.preserveUnknownFields ?? true },
  };
}

function storedColumn({ jsonPath, ...column }: CustomResourceColumnDefinition): object {
  return { ...column, JSONPath: jsonPath };
}

// So that the order in which a client wrote their keys makes no new revision.
function sortFreeValues(schema: Schema): void {
  for (const keyword of ["default", "example", "enum"] as const) {
    if (typeof schema[keyword] === "object") (schema as JsonObject)[keyword] = parseJson(goJson(schema[keyword]));
  }
}
