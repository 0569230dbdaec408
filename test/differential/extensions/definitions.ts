import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import type { Api } from "../support/api.ts";

export const [text, integer, number, boolean] = ["string", "integer", "number", "boolean"].map((type) => ({ type }));
export const anything = { "x-kubernetes-preserve-unknown-fields": true };
export const intOrString = { "x-kubernetes-int-or-string": true };
export const objectOf = (properties, rest = {}) => ({ type: "object", properties, ...rest });
export const mapOf = (additionalProperties, rest = {}) => ({ type: "object", additionalProperties, ...rest });
export const listOf = (items, rest = {}) => ({ type: "array", items, ...rest });
export const setOf = (items, rest = {}) => listOf(items, { "x-kubernetes-list-type": "set", ...rest });
export const keyedList = (items, keys, rest = {}) =>
  listOf(items, { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys, ...rest });
export const embedded = (rest = anything) => ({ type: "object", "x-kubernetes-embedded-resource": true, ...rest });

export function ruled(schema, ...rules) {
  return { ...schema, "x-kubernetes-validations": rules.map((rule) => (typeof rule === "string" ? { rule } : rule)) };
}

export function versionOf(name, root = { type: "object" }, rest = {}) {
  return { name, served: true, storage: name === "v1", schema: { openAPIV3Schema: root }, ...rest };
}

/** A definition of the kind Thing, in a group of the script's own. */
export function definitionOf(api: Api, { metadata, ...given } = {}) {
  const names = { plural: "things", kind: "Thing", ...given.names };
  const spec = {
    group: `${api.namespace}.example.com`,
    scope: "Cluster",
    versions: [versionOf("v1")],
    ...given,
    names,
  };
  const typeMeta = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
  return { ...typeMeta, metadata: { name: `${names.plural}.${spec.group}`, ...metadata }, spec };
}

export function tryDefinition(api: Api, spec, options = {}) {
  const label = JSON.stringify(spec).slice(0, 400);
  const path = `${api.path(CUSTOM_RESOURCE_DEFINITIONS)}?dryRun=All`;
  return api.post(path, definitionOf(api, spec), { label, ...options });
}

export async function tryRoots(api: Api, roots, rest = {}, options = {}) {
  for (const root of roots) {
    const label = JSON.stringify(root.properties?.field ?? root).slice(0, 400);
    await tryDefinition(api, { versions: [versionOf("v1", root, rest)] }, { label, ...options });
  }
}

export function tryFields(api: Api, fields, options = {}) {
  const roots = fields.map((field) => objectOf({ field }));
  return tryRoots(api, roots, {}, options);
}
