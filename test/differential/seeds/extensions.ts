import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { API_SERVICES } from "../../../internal/api/generated/apiregistration-v1.ts";
import { establishedStatus, READABLE_CA, settleStatus, unavailableStatus } from "../support/extensions.ts";
import type { Seeds } from "../support/seeds.ts";

const group = "seeds.example.com";
const version = (name, openAPIV3Schema, rest = {}) => ({ name, served: true, schema: { openAPIV3Schema }, ...rest });
const objectOf = (properties, rest = {}) => ({ type: "object", properties, ...rest });

function definition(kind, versions, { names, ...rest } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const spec = { group, scope: "Namespaced", names: { plural, kind, ...names }, ...rest };
  spec.versions = versions.map((each, index) => ({ ...each, storage: index === 0 }));
  return { metadata: { name: `${plural}.${group}` }, spec, status: establishedStatus(spec) };
}

const withField = (kind, field) => definition(kind, [version("v1", objectOf({ field }))]);
const webhook = (clientConfig) => ({
  strategy: "Webhook",
  webhook: { clientConfig, conversionReviewVersions: ["v1"] },
});

const served = {
  subresources: {
    status: {},
    scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size", labelSelectorPath: ".status.pods" },
  },
  additionalPrinterColumns: [
    { name: "Size", type: "integer", format: "int32", description: "How many.", priority: 1, jsonPath: ".spec.size" },
  ],
  selectableFields: [{ jsonPath: ".field" }],
  deprecated: true,
  deprecationWarning: "use v2",
};

const remote = (name, rest) => {
  const service = { namespace: "absent", name: "metrics", port: 8443 };
  const spec = {
    group: `${name}.${group}`,
    version: "v1",
    groupPriorityMinimum: 9,
    versionPriority: 9,
    service,
    ...rest,
  };
  return { metadata: { name: `v1.${spec.group}` }, spec, status: unavailableStatus(spec) };
};

export const seeds: Seeds[] = [
  {
    resource: CUSTOM_RESOURCE_DEFINITIONS,
    settle: settleStatus,
    objects: {
      minimal: definition("Plain", [version("v1", { type: "object" })]),
      text: withField("Text", {
        type: "string",
        title: "Title",
        description: "Some text.",
        externalDocs: { description: "More.", url: "https://example.com" },
        example: "other",
        format: "hostname",
        pattern: "^[a-z]+$",
        minLength: 2,
        maxLength: 9,
        enum: ["other", "more"],
        nullable: true,
        default: "more",
      }),
      number: withField("Number", {
        type: "number",
        minimum: 0,
        maximum: 9,
        exclusiveMinimum: true,
        exclusiveMaximum: true,
        multipleOf: 0.5,
        default: 1.5,
      }),
      list: withField("Roster", {
        type: "array",
        minItems: 1,
        maxItems: 9,
        items: objectOf({ name: { type: "string" } }, { required: ["name"] }),
        default: [{ name: "a" }],
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["name"],
      }),
      map: withField("Lookup", {
        type: "object",
        minProperties: 1,
        maxProperties: 9,
        additionalProperties: { "x-kubernetes-int-or-string": true },
        default: { a: 1 },
        "x-kubernetes-map-type": "atomic",
      }),
      constrained: withField("Constrained", {
        type: "object",
        required: ["kind"],
        allOf: [{ required: ["a"] }],
        anyOf: [{ required: ["b"] }],
        oneOf: [{ required: ["c"] }],
        not: { required: ["d"] },
        "x-kubernetes-embedded-resource": true,
        "x-kubernetes-preserve-unknown-fields": true,
      }),
      ruled: withField("Ruled", {
        ...objectOf({ other: { type: "integer" } }),
        "x-kubernetes-validations": [
          {
            rule: "!oldSelf.hasValue() || self.other >= oldSelf.value().other",
            message: "may only grow",
            messageExpression: "'may only grow'",
            reason: "FieldValueForbidden",
            fieldPath: ".other",
            optionalOldSelf: true,
          },
        ],
      }),
      full: definition("Full", [version("v1", objectOf({ field: { type: "string" } }), served)], {
        names: { singular: "one", listKind: "Many", shortNames: ["fl"], categories: ["all"] },
        conversion: webhook({
          service: { namespace: "a", name: "b", path: "/convert", port: 8443 },
          caBundle: READABLE_CA,
        }),
      }),
      versioned: definition(
        "Versioned",
        [version("v1", objectOf({ field: { type: "string" } }), served), version("v2", { type: "object" })],
        { scope: "Cluster", conversion: webhook({ url: "https://127.0.0.1:1/convert" }) },
      ),
    },
  },
  {
    resource: API_SERVICES,
    settle: settleStatus,
    objects: {
      minimal: {
        metadata: { name: `v1.local.${group}` },
        spec: { group: `local.${group}`, version: "v1", groupPriorityMinimum: 1, versionPriority: 1 },
      },
      verified: remote("verified", { caBundle: "AAE=" }),
      unverified: remote("unverified", { insecureSkipTLSVerify: true }),
    },
  },
];
