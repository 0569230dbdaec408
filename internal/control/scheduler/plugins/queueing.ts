import type { Plugin } from "../framework.ts";
import { priorityOf } from "../pod-info.ts";

export const schedulingGates: Plugin = {
  name: "SchedulingGates",
  preEnqueue: ({ spec }) => !spec.schedulingGates?.length,
};

export const prioritySort: Plugin = { name: "PrioritySort", queueSort: priorityOf };
