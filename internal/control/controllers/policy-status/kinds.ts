import type { ValidatingAdmissionPolicySpec as Spec } from "../../../api/generated/admissionregistration-v1.ts";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../api/generated/apiextensions-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import { parseApiVersion } from "../../../api/object.ts";
import { RESOURCE_FACTS, structForResource } from "../../../api/schema.ts";
import type { CelType } from "../../../cel/types.ts";
import type { Client } from "../../../client/client.ts";
import { typeOfBuiltIn, typeOfCustom } from "./schema-types.ts";

export interface TypedKind {
  /** Such as `apps/v1, Kind=Deployment`. */
  name: string;
  type: CelType;
}

export interface PolicyTypes {
  objects: TypedKind[];
  /** Undefined if the policy has none, or their kind is not known. */
  params: CelType | undefined;
}

interface Address {
  group: string;
  version: string;
  plural: string;
}

const MAX_KINDS = 10;
// A policy's rules can name millions of combinations, and each that is not built in costs a request.
const MAX_LOOKUPS = 1000;

export async function typesOfPolicy(spec: Spec, client: Client, signal: AbortSignal): Promise<PolicyTypes> {
  const objects = new Map<string, TypedKind>();
  for (const address of addressesOf(spec).take(MAX_LOOKUPS)) {
    const found = await typedKind(address, client, signal);
    if (found !== undefined) objects.set(found.name, found);
    if (objects.size === MAX_KINDS) break;
  }
  const sorted = [...objects.values()].sort((a, b) => compareBytes(a.name, b.name));
  return { objects: sorted, params: await paramsType(spec, client, signal) };
}

/** Wildcards and subresources are not checked. */
function* addressesOf({ matchConstraints }: Spec): Generator<Address, undefined> {
  for (const { apiGroups = [], apiVersions = [], resources = [] } of matchConstraints?.resourceRules ?? []) {
    if ([...apiGroups, ...apiVersions].some((it) => it.includes("*"))) continue;
    const plurals = resources.filter((it) => !/[*/]/.test(it)).sort();
    if (plurals.length === 0) continue;
    for (const group of apiGroups.toSorted()) {
      for (const version of apiVersions.toSorted()) for (const plural of plurals) yield { group, version, plural };
    }
  }
}

async function paramsType({ paramKind }: Spec, client: Client, signal: AbortSignal): Promise<CelType | undefined> {
  if (paramKind === undefined) return undefined;
  const { group, version } = parseApiVersion(paramKind.apiVersion ?? "");
  const isIt = (it: { group: string; kind: string }): boolean => it.group === group && it.kind === paramKind.kind;
  const resource = RESOURCE_FACTS.find(isIt) ?? (await client.discover(signal)).find(isIt);
  return resource && (await typedKind({ group, version, plural: resource.plural }, client, signal))?.type;
}

async function typedKind(address: Address, client: Client, signal: AbortSignal): Promise<TypedKind | undefined> {
  const { group, version, plural } = address;
  const nameOf = (kind: string): string => `${group}/${version}, Kind=${kind}`;
  const builtIn = RESOURCE_FACTS.find((it) => it.group === group && it.version === version && it.plural === plural);
  if (builtIn !== undefined) return { name: nameOf(builtIn.kind), type: typeOfBuiltIn(structForResource(builtIn)) };
  if (dnsSubdomainErrors(`${plural}.${group}`).length > 0) return undefined;
  // The controller manager may list definitions, but not get one.
  const fieldSelector = `metadata.name=${plural}.${group}`;
  const [definition] = (await client.list(CUSTOM_RESOURCE_DEFINITIONS, { fieldSelector, signal })).items;
  const schema = definition?.spec.versions?.find((it) => it.name === version && it.served)?.schema?.openAPIV3Schema;
  if (definition === undefined || schema === undefined) return undefined;
  const { kind } = definition.spec.names;
  return { name: nameOf(kind), type: typeOfCustom(kind, schema) };
}
