import { jsonOfItem } from "../../../api/codec/json-item.ts";
import type { KubeObject } from "../../../api/object.ts";
import type { StatusError } from "../../../api/status.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import type { ListOutcome, ObjectOutcome, Presentation } from "../request.ts";
import { encodeListing, encodeObject, type Listing } from "./encode.ts";
import type { Exchange } from "./exchange.ts";
import { type Format, notAcceptableError } from "./negotiate.ts";
import { send } from "./send.ts";
import { columnDefinitions, type TableOptions, tableOf, tableRow } from "./table.ts";

/** How the client wants to see objects. */
export interface Display extends Format, Pick<TableOptions, "includeObject" | "nowMs"> {}

export async function respondWithObject(exchange: Exchange, outcome: ObjectOutcome, display: Display): Promise<void> {
  const { code, object, presentation } = outcome;
  const shown = presentation === undefined ? object : showObject(object as KubeObject, presentation, display);
  await send(exchange, code, MEDIA_TYPES[display.syntax], [await encodeObject(shown, display)]);
}

export async function respondWithList(exchange: Exchange, outcome: ListOutcome, display: Display): Promise<void> {
  await send(exchange, 200, MEDIA_TYPES[display.syntax], await encodeListing(listingOf(outcome, display), display));
}

export async function respondWithError(exchange: Exchange, error: StatusError, format: Format): Promise<void> {
  const retryAfterSeconds = error.details?.retryAfterSeconds;
  if (retryAfterSeconds) exchange.setHeader("retry-after", retryAfterSeconds);
  await send(exchange, error.code, MEDIA_TYPES[format.syntax], [await encodeObject(error.toStatus(), format)]);
}

/** Refuses, before anything is done, a form that cannot stand for the answer. */
export function checkFormFits({ as }: Format, verb: string): void {
  const isList = verb === "list" || verb === "deletecollection";
  if (as === undefined || as.kind === "Table" || isList === as.kind.endsWith("List")) return;
  throw notAcceptableError(`you requested ${as.kind}, but the requested object is ${isList ? "a list" : "not a list"}`);
}

export function showObject(
  object: KubeObject,
  presentation: Presentation,
  display: Display,
  parts?: Parameters<typeof tableOf>[2],
): object {
  const { as } = display;
  if (as === undefined) return object;
  if (as.kind === "Table") return tableOf(object, { ...display, ...as, presentation }, parts);
  return { ...as, metadata: object.metadata };
}

function listingOf(outcome: ListOutcome, display: Display): Listing {
  const { apiVersion, kind, metadata, items, presentation } = outcome;
  const each = (show: (object: KubeObject) => object) => () => Iterator.from(items).map(show);
  const { as } = display;
  if (as === undefined && outcome.isCustom) {
    return {
      head: { kind, apiVersion, metadata: { continue: "", ...metadata } },
      field: "items",
      elements: () => items,
    };
  }
  if (as === undefined) {
    const elements = each(({ kind: _kind, apiVersion: _apiVersion, ...item }) => item);
    const texts = () => Iterator.from(items).map(jsonOfItem);
    return { head: { kind, apiVersion, metadata }, field: "items", elements, texts, encoded: outcome.encodedItems };
  }
  if (as.kind === "Table") {
    const options = { ...display, ...as, presentation };
    const head = { ...as, metadata, columnDefinitions: columnDefinitions(options) };
    const objects = presentation.compareRows ? [...items].sort(presentation.compareRows) : items;
    return { head, field: "rows", elements: () => Iterator.from(objects).map((object) => tableRow(object, options)) };
  }
  const elements = each((object) => ({ ...as, kind: "PartialObjectMetadata", metadata: object.metadata }));
  return { head: { ...as, metadata }, field: "items", elements };
}
