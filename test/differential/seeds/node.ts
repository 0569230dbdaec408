import { RUNTIME_CLASSES } from "../../../internal/api/generated/node-v1.ts";
import type { Seeds } from "../support/seeds.ts";

const toleration = { key: "sandboxed", operator: "Equal", value: "yes", effect: "NoExecute", tolerationSeconds: 30 };

export const seeds: Seeds[] = [
  {
    resource: RUNTIME_CLASSES,
    objects: {
      minimal: { handler: "runc" },
      full: {
        handler: "kata",
        overhead: { podFixed: { cpu: "250m", memory: "120Mi" } },
        scheduling: { nodeSelector: { runtime: "kata", "beta.kubernetes.io/os": "linux" }, tolerations: [toleration] },
      },
    },
  },
];
