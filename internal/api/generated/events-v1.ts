// Written by `npm run generate`.
import type * as object from "../object.ts";
import type * as coreV1 from "./core-v1.ts";
import type * as metaV1 from "./meta-v1.ts";

export const EVENTS: object.Resource<Event> = { group: "events.k8s.io", version: "v1", plural: "events", kind: "Event", namespaced: true };

export interface Event {
  apiVersion?: string;
  kind?: string;
  metadata: object.NamespacedMeta;
  eventTime?: string | null;
  series?: EventSeries;
  reportingController?: string;
  reportingInstance?: string;
  action?: string;
  reason?: string;
  regarding: coreV1.ObjectReference;
  related?: coreV1.ObjectReference;
  note?: string;
  type?: string;
  deprecatedSource: coreV1.EventSource;
  deprecatedFirstTimestamp?: string | null;
  deprecatedLastTimestamp?: string | null;
  deprecatedCount?: number;
}

export interface EventList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: Event[] | null;
}

export interface EventSeries {
  count: number;
  lastObservedTime?: string | null;
}
