import { STATUS_CODES } from "node:http";
import { KUBERNETES_VERSION } from "../../../api/version.ts";
import type { ServedKind } from "../registry/served-kind.ts";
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

export type V2Document = ReturnType<typeof renderV2>;

/** One document for the whole API. */
export function renderV2(kinds: readonly ServedKind[]) {
  const definitions = new Definitions(2, loadDescriptions());
  const operations = [...allOperationsOf(kinds), ...kinds.flatMap(({ facts }) => groupDiscoveryOf(facts))];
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
  return { swagger: "2.0", info: INFO, paths, definitions: definitions.all(), ...security };
}

/** The document of one group and version. */
export function renderV3(kinds: readonly ServedKind[]): object {
  const definitions = new Definitions(3, loadDescriptions());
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
  return kinds.flatMap((kind) => [versionDiscoveryOf(kind.facts), ...operationsOf(kind)]);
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
