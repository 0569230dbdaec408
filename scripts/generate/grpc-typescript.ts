import assert from "node:assert/strict";
import type { Field, Schema } from "../../internal/grpc/schema.ts";
import type { GrpcApi } from "./grpc-schema.ts";

const SCALAR_TYPES = new Map([
  ["bool", "boolean"],
  ["int32", "number"],
  ["uint32", "number"],
  ["int64", "bigint"],
  ["uint64", "bigint"],
  ["double", "number"],
  ["string", "string"],
  ["bytes", "Buffer"],
]);

/** One module: the types of messages as they are decoded, the table that the codec runs on, and the services. */
export function renderGrpcApi({ schema, services }: GrpcApi): string {
  return [
    "// Written by `npm run generate`.",
    'import type * as grpc from "../schema.ts";',
    "",
    ...sorted(schema.enums).map(([name, values]) => `export type ${name} = "${Object.keys(values).join('" | "')}";\n`),
    ...sorted(schema.messages).map(([name, fields]) =>
      [`export interface ${name} {`, ...fields.map((field) => renderField(schema, field)), "}", ""].join("\n"),
    ),
    "export const SCHEMA: grpc.Schema = {",
    ...["messages: {", ...renderRows(schema.messages), "},", "enums: {", ...renderRows(schema.enums), "},"].map(indent),
    "};",
    "",
    ...services.map(renderService),
  ].join("\n");
}

function renderField(schema: Schema, [, name, type, shape]: Field): string {
  const isMessage = Object.hasOwn(schema.messages, type);
  const item = isMessage || Object.hasOwn(schema.enums, type) ? type : SCALAR_TYPES.get(type);
  assert(item !== undefined, `the codec has no ${type}`);
  if (shape === "list") return `  ${name}: ${item}[];`;
  if (shape === "map") return `  ${name}: Record<string, ${item}>;`;
  return `  ${name}${isMessage || shape === "optional" ? "?" : ""}: ${item};`;
}

function renderService({ name, methods }: GrpcApi["services"][number]): string {
  const constant = name.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toUpperCase();
  return [
    `export interface ${name} {`,
    ...sorted(methods).map(([key, { kind, request, response }]) =>
      indent(`${key}: grpc.Rpc<"${kind}", ${request}, ${response}>;`),
    ),
    "}",
    "",
    `export const ${constant}: grpc.Service<${name}> = {`,
    ...["schema: SCHEMA,", "methods: {", ...renderRows(methods), "},"].map(indent),
    "};",
    "",
  ].join("\n");
}

function renderRows(rows: Record<string, unknown>): string[] {
  return sorted(rows).map(([name, row]) => indent(`${name}: ${JSON.stringify(row)},`));
}

function sorted<T>(rows: Record<string, T>): [string, T][] {
  return Object.entries(rows).sort(([a], [b]) => (a < b ? -1 : 1));
}

function indent(line: string): string {
  return `  ${line}`;
}
