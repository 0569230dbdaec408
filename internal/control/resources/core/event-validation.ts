import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { Event } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import { checkImmutable, checkName, checkRequired } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";

/** Both Event APIs report errors under the core API's field names, except for the reporting controller. */

const BYTE_LIMITS = { reportingInstance: 128, action: 128, reason: 128, message: 1024 };
const REQUIRED_FIELDS = ["reportingInstance", "action", "reason"] as const;
const FORMER_FIELDS = ["firstTimestamp", "lastTimestamp", "count"] as const;
const FIXED_FIELDS = [
  ...REQUIRED_FIELDS,
  ...FORMER_FIELDS,
  ...(["involvedObject", "message", "source", "type", "eventTime", "related"] as const),
];

export function checkCoreEvent(event: Event): FieldError[] {
  return checkEvent(event, "reportingComponent");
}

export function checkGroupEvent(event: Event): FieldError[] {
  const { type = "", source } = event;
  const former = [
    ...FORMER_FIELDS.filter((field) => event[field]),
    ...(source.component || source.host ? ["source"] : []),
  ];
  return [
    ...checkEvent(event, "reportingController"),
    ...checkSeries(event),
    ...checkRequired("eventTime", event.eventTime),
    ...when(type !== "Normal" && type !== "Warning", invalid("type", type, "must be Normal or Warning")),
    ...former.map((field) => invalid(field, "", "is deprecated, and must be unset in a new event")),
  ];
}

export function checkGroupEventUpdate(event: Event, old: Event): FieldError[] {
  return [
    ...checkEvent(event, "reportingController"),
    ...(semanticEqual(event.series, old.series) ? [] : checkSeries(event)),
    ...FIXED_FIELDS.flatMap((field) => checkImmutable(field, event[field], old[field])),
    ...checkImmutable("reportingController", event.reportingComponent, old.reportingComponent),
  ];
}

/** An event without `eventTime` is of the older sort, of which little is asked. */
function checkEvent(event: Event, controllerPath: string): FieldError[] {
  if (!event.eventTime) return checkNamespace(event);
  return [
    ...checkNamespace(event),
    ...checkRequired(controllerPath, event.reportingComponent),
    ...checkName(controllerPath, event.reportingComponent, qualifiedNameErrors),
    ...REQUIRED_FIELDS.flatMap((field) => checkRequired(field, event[field])),
    ...[...REQUIRED_FIELDS, "message" as const]
      .filter((field) => Buffer.byteLength(event[field] ?? "") > BYTE_LIMITS[field])
      .map((field) => invalid(field, "", `may not be more than ${BYTE_LIMITS[field]} bytes`)),
  ];
}

function checkNamespace({ metadata, involvedObject: { namespace }, eventTime }: Event): FieldError[] {
  if (eventTime && namespace) return [];
  const allowed = namespace ? [namespace] : eventTime ? ["default", "kube-system"] : ["default"];
  const why = `is not the event's namespace: put the event in ${allowed.join(" or ")}`;
  return when(!allowed.includes(metadata.namespace), invalid("involvedObject.namespace", namespace ?? "", why));
}

function checkSeries({ series }: Event): FieldError[] {
  if (series === undefined) return [];
  return [
    ...when((series.count ?? 0) < 2, invalid("series.count", series.count ?? 0, "must be at least 2")),
    ...when(!series.lastObservedTime, required("series.lastObservedTime")),
  ];
}
