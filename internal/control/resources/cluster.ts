import type { Strategy } from "../apiserver/registry/strategy.ts";
import { autoscalerStrategy, autoscalerV1Strategy } from "./autoscaling/autoscaler.ts";
import { signingRequestStrategy } from "./certificates/signing-request.ts";
import { componentStatusStrategy } from "./core/component-status.ts";
import { resourceClaimStrategy, resourceClaimTemplateStrategy } from "./devices/claims.ts";
import { deviceClassStrategy } from "./devices/device-class.ts";
import { resourceSliceStrategy } from "./devices/resource-slice.ts";
import { flowSchemaStrategy } from "./flow-control/flow-schema.ts";
import { priorityLevelStrategy } from "./flow-control/priority-level.ts";
import { runtimeClassStrategy } from "./node/runtime-class.ts";
import { podDisruptionBudgetStrategy } from "./policy/pod-disruption-budget.ts";
import { priorityClassStrategy } from "./scheduling/priority-class.ts";
import { storageClassStrategy, volumeAttributesClassStrategy } from "./storage/classes.ts";
import { csiDriverStrategy } from "./storage/csi-driver.ts";
import { csiNodeStrategy } from "./storage/csi-node.ts";
import { csiStorageCapacityStrategy } from "./storage/csi-storage-capacity.ts";
import { volumeAttachmentStrategy } from "./storage/volume-attachment.ts";

export const clusterStrategies: Strategy[] = [
  autoscalerStrategy,
  autoscalerV1Strategy,
  componentStatusStrategy,
  csiDriverStrategy,
  csiNodeStrategy,
  csiStorageCapacityStrategy,
  deviceClassStrategy,
  flowSchemaStrategy,
  podDisruptionBudgetStrategy,
  priorityClassStrategy,
  priorityLevelStrategy,
  resourceClaimStrategy,
  resourceClaimTemplateStrategy,
  resourceSliceStrategy,
  runtimeClassStrategy,
  signingRequestStrategy,
  storageClassStrategy,
  volumeAttachmentStrategy,
  volumeAttributesClassStrategy,
];
