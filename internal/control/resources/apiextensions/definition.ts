import { withCondition } from "../../../api/conditions.ts";
import { CUSTOM_RESOURCE_DEFINITIONS, type CustomResourceDefinition } from "../../../api/generated/apiextensions-v1.ts";
import { clone, deepEqual } from "../../../api/json.ts";
import { forEachSchema } from "../../../api/openapi-schema.ts";
import { formatTime } from "../../../api/time.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import { knownFormat } from "../../apiserver/custom/schema/format-names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { countSpecChange, startGeneration } from "../networking/generation.ts";
import { definitionFormat } from "./stored.ts";

export const CLEANUP_FINALIZER = "customresourcecleanup.apiextensions.k8s.io";

const loadValidation = () => import("./validation.ts");

export const definitionStrategy: Strategy<CustomResourceDefinition> = {
  resource: CUSTOM_RESOURCE_DEFINITIONS,
  storedFormat: definitionFormat,
  allowsAnyPrefixOnUpdate: true,
  allowsBareFinalizers: true,
  requiresResourceVersion: true,
  setDefaults,
  prepareForCreate(definition) {
    definition.status = { acceptedNames: { plural: "", kind: "" } };
    startGeneration(definition);
    noteStorageVersion(definition);
  },
  validate: async (definition) => (await loadValidation()).checkDefinition(definition, undefined),
  prepareForUpdate(definition, old) {
    definition.status = clone(old.status);
    countSpecChange(definition, old);
    // Within a schema, `default: []` is not the same as none. The generation is what has a kind served anew.
    if (!deepEqual(schemasOf(definition), schemasOf(old)))
      definition.metadata.generation = (old.metadata.generation ?? 0) + 1;
    noteStorageVersion(definition);
  },
  validateUpdate: async (definition, old) => (await loadValidation()).checkDefinition(definition, old),
  warnings(definition, old) {
    const added = unknownFormats(definition).difference(old === undefined ? new Set() : unknownFormats(old));
    return [...added].map((format) => `unrecognized format ${JSON.stringify(format)}`);
  },
  ignoredFields: ["status"],
  deletion: {
    defaultPropagation: "none",
    // It is always marked first, with no grace period and no new generation.
    isHeld: ({ metadata }) => metadata.deletionTimestamp === undefined,
    markTerminating,
    returnsObject: true,
  },
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(definition, old) {
        definition.spec = clone(old.spec);
      },
      validateUpdate: async (definition) => (await loadValidation()).checkStatus(definition),
      ignoredFields: ["metadata", "spec"],
    },
  },
};

function setDefaults(definition: CustomResourceDefinition): void {
  const { spec, status } = definition;
  const { names } = spec;
  if (names.kind !== "") {
    names.singular ??= names.kind.toLowerCase();
    names.listKind ??= `${names.kind}List`;
  }
  spec.conversion ??= { strategy: "None" };
  const { webhook } = spec.conversion;
  if (!webhook?.clientConfig && !webhook?.conversionReviewVersions) delete spec.conversion.webhook;
  if (webhook?.clientConfig?.service) webhook.clientConfig.service.port ??= 443;
  if (!status.storedVersions?.length) noteStorageVersion(definition);
}

function schemasOf({ spec }: CustomResourceDefinition): unknown[] {
  return (spec.versions ?? []).map(({ schema }) => schema?.openAPIV3Schema);
}

function noteStorageVersion({ spec, status }: CustomResourceDefinition): void {
  const name = spec.versions?.find(({ storage }) => storage)?.name;
  const stored = status.storedVersions ?? [];
  if (name !== undefined && !stored.includes(name)) status.storedVersions = [...stored, name];
}

function unknownFormats({ spec }: CustomResourceDefinition): Set<string> {
  const formats = new Set<string>();
  for (const { schema } of spec.versions ?? []) {
    forEachSchema(schema?.openAPIV3Schema ?? {}, ({ type, format }) => {
      if (type === "string" && format !== undefined && knownFormat(format) === undefined) formats.add(format);
    });
  }
  return formats;
}

function markTerminating({ metadata, status }: CustomResourceDefinition, { cluster }: RequestContext): void {
  metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), CLEANUP_FINALIZER])];
  const terminating = {
    type: "Terminating",
    status: "True",
    reason: "InstanceDeletionPending",
    message: "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
  };
  status.conditions = withCondition(status.conditions, terminating, formatTime(cluster.clock.nowMs()));
}
