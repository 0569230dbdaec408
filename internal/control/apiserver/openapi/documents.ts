import { STATUS_CODES } from "node:http";
import { KUBERNETES_VERSION } from "../../../api/version.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import type { ServedKind } from "../registry/served-kind.ts";
import { defineCustomKind } from "./custom-schemas.ts";
import { Definitions, type Schema, sortedRecord } from "./definitions.ts";
import { loadDescriptions } from "./descriptions.ts";
import { groupDiscoveryOf, versionDiscoveryOf } from "./discovery-operations.ts";
import { type Operation, operationsOf } from "./operations.ts";

const INFO = { title: "Kubernetes", version: `${KUBERNETES_VERSION.major}.${KUBERNETES_VERSION.minor}` };
const BEARER_TOKEN = { type: "apiKey", name: "authorization", in: "header", description: "A bearer token" };

export interface V2Parameter {
  name: string;
  in: string;
  required?: boolean;
  type?: string;
  uniqueItems?: boolean;
  schema?: Schema;
}

export interface V2Operation {
  tags: string[];
  operationId: string;
  consumes: string[];
  produces: string[];
  schemes: string[];
  parameters: V2Parameter[];
  responses: Record<string, { description: string; schema?: Schema }>;
}

/** What an aggregated server adds to the document. */
export interface V2Part {
  paths: Record<string, Record<string, V2Operation>>;
  definitions: Record<string, Schema>;
}

export interface V2Document extends V2Part {
  swagger: string;
  info: typeof INFO;
  securityDefinitions: Record<string, typeof BEARER_TOKEN>;
}

/** One document for the whole API. Of two definitions with one name, this server's stands. */
export function renderV2(kinds: readonly ServedKind[], remotes: readonly V2Part[]): V2Document {
  const definitions = definitionsFor(2, kinds);
  const operations = [...allOperationsOf(kinds), ...builtInOf(kinds).flatMap(({ facts }) => groupDiscoveryOf(facts))];
  const paths = renderPaths(operations, (operation): V2Operation => {
    const { body, answer } = operation;
    const inBody = body && {
      name: "body",
      in: "body",
      required: body.required || undefined,
      schema: definitions.reference(body.type),
    };
    const others = operation.parameters.map((it) => ({
      ...it,
      required: it.in === "path" || undefined,
      uniqueItems: true,
    }));
    return {
      ...identityOf(operation),
      consumes: body?.mediaTypes ?? (operation.action === undefined ? answer.mediaTypes : ["*/*"]),
      produces: answer.mediaTypes,
      schemes: ["https"],
      parameters: [...(inBody ? [inBody] : []), ...others],
      responses: renderResponses(operation, definitions, (schema) => ({ schema })),
    };
  });
  const security = { securityDefinitions: { BearerToken: BEARER_TOKEN }, security: [{ BearerToken: [] }] };
  const parts = [...remotes, { paths, definitions: definitions.all() }];
  return {
    swagger: "2.0",
    info: INFO,
    paths: sortedRecord(parts.flatMap((part) => Object.entries(part.paths))),
    definitions: sortedRecord(parts.flatMap((part) => Object.entries(part.definitions))),
    ...security,
  };
}

/** The document of one group and version. */
export function renderV3(kinds: readonly ServedKind[]): object {
  const definitions = definitionsFor(3, kinds);
  const contentOf = (mediaTypes: string[], schema: Schema) =>
    Object.fromEntries(mediaTypes.map((type) => [type, { schema }]));
  const paths = renderPaths(allOperationsOf(kinds), (operation) => {
    const { body, answer } = operation;
    return {
      ...identityOf(operation),
      parameters: operation.parameters.map(({ type, ...it }) => ({
        ...it,
        required: it.in === "path" || undefined,
        schema: { type, uniqueItems: true },
      })),
      requestBody: body && {
        content: contentOf(body.mediaTypes, definitions.reference(body.type)),
        required: body.required || undefined,
      },
      responses: renderResponses(operation, definitions, (schema) => ({
        content: contentOf(answer.mediaTypes, schema),
      })),
    };
  });
  const components = { schemas: definitions.all(), securitySchemes: { BearerToken: BEARER_TOKEN } };
  return { openapi: "3.0.0", info: INFO, paths, components };
}

function allOperationsOf(kinds: readonly ServedKind[]): Operation[] {
  return [...builtInOf(kinds).map(({ facts }) => versionDiscoveryOf(facts)), ...kinds.flatMap(operationsOf)];
}

function builtInOf(kinds: readonly ServedKind[]): ServedKind[] {
  return kinds.filter((kind) => !(kind instanceof CustomKind));
}

function definitionsFor(version: 2 | 3, kinds: readonly ServedKind[]): Definitions {
  const definitions = new Definitions(version, loadDescriptions());
  for (const kind of kinds) if (kind instanceof CustomKind) defineCustomKind(kind, definitions);
  return definitions;
}

function renderPaths<T>(
  operations: Operation[],
  render: (operation: Operation) => T,
): Record<string, Record<string, T>> {
  const byPath = Map.groupBy(operations, ({ path }) => path);
  return sortedRecord(
    Array.from(byPath, ([path, all]) => [path, Object.fromEntries(all.map((it) => [it.method, render(it)]))]),
  );
}

function identityOf({ tag, id, action, kind }: Operation) {
  return { tags: [tag], operationId: id, "x-kubernetes-action": action, "x-kubernetes-group-version-kind": kind };
}

function renderResponses<T>({ answer }: Operation, definitions: Definitions, content: (schema: Schema) => T) {
  const schema = answer.type === undefined ? { type: "string" } : definitions.reference(answer.type);
  const successes = answer.codes.map(
    (code) => [code, { description: STATUS_CODES[code] ?? "", ...content(schema) }] as const,
  );
  return { ...Object.fromEntries(successes), 401: { description: "Unauthorized" } };
}
