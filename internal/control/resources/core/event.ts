import { EVENTS, type Event, type ObjectReference } from "../../../api/generated/core-v1.ts";
import { EVENTS as GROUP_EVENTS, type Event as GroupEvent } from "../../../api/generated/events-v1.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import type { Column, Strategy } from "../../apiserver/registry/strategy.ts";
import { nameColumn, since } from "../tables/common.ts";
import { toCoreEvent, toGroupEvent } from "./event-conversion.ts";
import { checkCoreEvent, checkGroupEvent, checkGroupEventUpdate } from "./event-validation.ts";

const SHARED = { createsOnUpdate: true, ttlSeconds: 60 * 60, deletion: { defaultPropagation: "none" } } as const;

const COLUMNS: Column<Event>[] = [
  { name: "Last Seen", description: "The time since it last happened.", cell: lastSeen },
  { name: "Type", description: "Normal or Warning.", cell: ({ type = "" }) => type },
  { name: "Reason", description: "Why it happened, in one word.", cell: ({ reason = "" }) => reason },
  {
    name: "Object",
    description: "What it is about.",
    cell: ({ involvedObject: { kind = "", name } }) => (name ? `${kind.toLowerCase()}/${name}` : kind.toLowerCase()),
  },
  {
    name: "Subobject",
    description: "The part of that object, such as a container.",
    wide: true,
    cell: ({ involvedObject }) => involvedObject.fieldPath ?? "",
  },
  { name: "Source", description: "The component that reported it.", wide: true, cell: sourceText },
  { name: "Message", description: "What happened.", cell: ({ message = "" }) => message.trim() },
  { name: "First Seen", description: "The time since it first happened.", wide: true, cell: firstSeen },
  {
    name: "Count",
    description: "How often it has happened.",
    wide: true,
    cell: ({ series, count = 1 }) => (series ? (series.count ?? 0) : count),
  },
  { ...nameColumn, wide: true },
];

export const eventStrategy: Strategy<Event> = {
  ...SHARED,
  resource: EVENTS,
  // A busy or ailing cluster makes thousands in an hour, and few are ever read.
  isUncached: true,
  nameErrors: pathSegmentErrors,
  allowsBareFinalizers: true,
  validate: checkCoreEvent,
  validateUpdate: checkCoreEvent,
  selectableFields: {
    ...referenceFields("involvedObject"),
    reason: ({ reason = "" }) => reason,
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: ({ source, reportingComponent }) => source.component ?? reportingComponent,
    type: ({ type = "" }) => type,
  },
  columns: COLUMNS,
};

/** The same events, as `events.k8s.io` shows them. */
export const groupEventStrategy: Strategy<GroupEvent> = {
  ...SHARED,
  resource: GROUP_EVENTS,
  allowsAnyPrefixOnUpdate: true,
  storedAs: { resource: EVENTS, toStored: toCoreEvent, fromStored: (stored: Event) => toGroupEvent(stored) },
  validate: (event) => checkGroupEvent(toCoreEvent(event)),
  validateUpdate: (event, old) => checkGroupEventUpdate(toCoreEvent(event), toCoreEvent(old)),
  selectableFields: {
    ...referenceFields("regarding"),
    reason: ({ reason = "" }) => reason,
    reportingController: ({ reportingController = "" }) => reportingController,
    type: ({ type = "" }) => type,
  },
  columns: COLUMNS.map((column) => ({ ...column, cell: (event, nowMs) => column.cell(toCoreEvent(event), nowMs) })),
};

function referenceFields<Field extends string>(field: Field) {
  const parts = ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"] as const;
  return Object.fromEntries(
    parts.map((part) => [`${field}.${part}`, (event: Record<Field, ObjectReference>) => event[field][part] ?? ""]),
  );
}

function firstSeen({ firstTimestamp, eventTime }: Event, nowMs: number): string {
  return since(firstTimestamp ?? eventTime, nowMs);
}

function lastSeen(event: Event, nowMs: number): string {
  if (event.series) return since(event.series.lastObservedTime, nowMs);
  return event.lastTimestamp ? since(event.lastTimestamp, nowMs) : firstSeen(event, nowMs);
}

function sourceText({ source, reportingComponent, reportingInstance }: Event): string {
  const [component, instance] = [source.component ?? reportingComponent, source.host ?? reportingInstance];
  return instance ? `${component}, ${instance}` : component;
}
