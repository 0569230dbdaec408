import type { Plugin } from "../framework.ts";

export const schedulingGates: Plugin = {
  name: "SchedulingGates",
  preEnqueue: ({ spec }) => !spec.schedulingGates?.length,
};
