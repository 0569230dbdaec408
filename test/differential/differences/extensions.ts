import type { Difference } from "../support/compare.ts";

const CLEANUP = "customresourcecleanup.apiextensions.k8s.io";

export const differences: Difference[] = [
  {
    name: "A deleted CustomResourceDefinition gets no finalizer",
    excuses({ outcome: { body } }) {
      if (body?.kind !== "CustomResourceDefinition" || !body.metadata.deletionTimestamp) return;
      const others = body.metadata.finalizers?.filter((name) => name !== CLEANUP) ?? [];
      if (others.length > 0) body.metadata.finalizers = others;
      else delete body.metadata.finalizers;
    },
  },
];
