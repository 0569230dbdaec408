import { PRIORITY_CLASSES } from "../../../internal/api/generated/scheduling-v1.ts";
import type { Seeds } from "../support/seeds.ts";

export const seeds: Seeds[] = [
  {
    resource: PRIORITY_CLASSES,
    objects: {
      minimal: {},
      full: { value: 1000, globalDefault: true, description: "For most pods.", preemptionPolicy: "Never" },
    },
  },
];
