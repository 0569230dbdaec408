import * as v1 from "../../../api/generated/autoscaling-v1.ts";
import * as v2 from "../../../api/generated/autoscaling-v2.ts";
import { clone } from "../../../api/json.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { AUTOSCALER_COLUMNS } from "./columns.ts";
import {
  BEHAVIOR,
  CARRYING_ANNOTATIONS,
  SPEC_ANNOTATIONS,
  STATUS_ANNOTATIONS,
  toV1,
  toV2,
  withAnnotations,
} from "./conversion.ts";
import { setAutoscalerDefaults } from "./defaults.ts";
import { checkAutoscalerSpec, checkAutoscalerStatus } from "./validation.ts";

type Autoscaler = v2.HorizontalPodAutoscaler;

export const autoscalerStrategy: Strategy<Autoscaler> = {
  resource: v2.HORIZONTAL_POD_AUTOSCALERS,
  allowsAnyPrefixOnUpdate: true,
  setDefaults(autoscaler) {
    autoscaler.metadata = withAnnotations(autoscaler.metadata, CARRYING_ANNOTATIONS);
    setAutoscalerDefaults(autoscaler);
  },
  prepareForCreate(autoscaler) {
    autoscaler.status = { desiredReplicas: 0, currentMetrics: null };
    dropTolerances(autoscaler, undefined);
  },
  prepareForUpdate(autoscaler, old) {
    autoscaler.status = clone(old.status);
    dropTolerances(autoscaler, old);
  },
  validate: ({ spec }) => checkAutoscalerSpec(spec, undefined),
  validateUpdate: ({ spec }, old) => checkAutoscalerSpec(spec, old.spec),
  ignoredFields: ["status"],
  columns: AUTOSCALER_COLUMNS,
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(autoscaler, old) {
        autoscaler.spec = clone(old.spec);
      },
      validateUpdate: ({ status }) => checkAutoscalerStatus("status", status),
      ignoredFields: ["spec"],
    },
  },
};

/** The same autoscalers, as autoscaling/v1 shows them. */
export const autoscalerV1Strategy: Strategy<v1.HorizontalPodAutoscaler> = {
  resource: v1.HORIZONTAL_POD_AUTOSCALERS,
  allowsAnyPrefixOnUpdate: true,
  storedAs: {
    resource: v2.HORIZONTAL_POD_AUTOSCALERS,
    toStored: toV2,
    fromStored: (stored: Autoscaler) => toV1(stored),
  },
  setDefaults(autoscaler) {
    autoscaler.spec.minReplicas ??= 1;
  },
  prepareForCreate(autoscaler) {
    autoscaler.status = { currentReplicas: 0, desiredReplicas: 0 };
    autoscaler.metadata = withAnnotations(autoscaler.metadata, STATUS_ANNOTATIONS);
    dropCarriedTolerances(autoscaler, undefined);
  },
  prepareForUpdate(autoscaler, old) {
    autoscaler.status = clone(old.status);
    autoscaler.metadata = withAnnotations(autoscaler.metadata, STATUS_ANNOTATIONS, old.metadata.annotations);
    dropCarriedTolerances(autoscaler, old);
  },
  validate: (autoscaler) => checkAutoscalerSpec(toV2(autoscaler).spec, undefined),
  validateUpdate: (autoscaler, old) => checkAutoscalerSpec(toV2(autoscaler).spec, toV2(old).spec),
  ignoredFields: ["status"],
  columns: AUTOSCALER_COLUMNS.map((column) => ({ ...column, cell: (it, nowMs) => column.cell(toV2(it), nowMs) })),
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(autoscaler, old) {
        autoscaler.spec = clone(old.spec);
        autoscaler.metadata = withAnnotations(autoscaler.metadata, SPEC_ANNOTATIONS, old.metadata.annotations);
      },
      validateUpdate: ({ status }) => checkAutoscalerStatus("status", status),
      ignoredFields: ["spec"],
    },
  },
};

// Their feature is off, so only an autoscaler that has one already keeps them.
function dropTolerances({ spec }: Autoscaler, old: Autoscaler | undefined): void {
  const { scaleUp, scaleDown } = old?.spec.behavior ?? {};
  if (scaleUp?.tolerance !== undefined || scaleDown?.tolerance !== undefined) return;
  for (const rules of Object.values(spec.behavior ?? {})) delete rules?.tolerance;
}

function dropCarriedTolerances(
  autoscaler: v1.HorizontalPodAutoscaler,
  old: v1.HorizontalPodAutoscaler | undefined,
): void {
  const whole = toV2(autoscaler);
  dropTolerances(whole, old && toV2(old));
  autoscaler.metadata = withAnnotations(autoscaler.metadata, [BEHAVIOR], toV1(whole).metadata.annotations);
}
