import { CARRYING_ANNOTATIONS, withAnnotations } from "../../../internal/control/resources/autoscaling/conversion.ts";
import type { Difference } from "../support/compare.ts";

/** Where upstream's answer depends on whether a list or a map was sent empty or left out. */
const EMPTY_MATTERS = {
  HorizontalPodAutoscaler: ({ spec }) => [spec?.behavior?.scaleUp?.policies, spec?.behavior?.scaleDown?.policies],
  StorageClass: ({ parameters }) => [parameters],
  ResourceClaimTemplate: ({ spec: { metadata } = {} }) => [
    metadata?.ownerReferences,
    metadata?.finalizers,
    metadata?.managedFields,
  ],
};

export const differences: Difference[] = [
  {
    name: "An empty list or map counts as unset",
    excuses({ request: { body } }, proa) {
      const values = EMPTY_MATTERS[body?.kind]?.(body) ?? [];
      const hasEmpty = values.some((value) => value && Object.keys(value).length === 0);
      return (hasEmpty && proa.outcome.code < 300) || undefined;
    },
  },
  {
    // Upstream leaves out of the row's metadata the annotations that autoscaling/v1 shows.
    name: "A table's row fits its columns and its object",
    excuses(_upstream, { outcome: { body } }) {
      for (const { object } of body?.rows ?? []) {
        if (object?.kind === "PartialObjectMetadata")
          object.metadata = withAnnotations(object.metadata, CARRYING_ANNOTATIONS);
      }
    },
  },
];
