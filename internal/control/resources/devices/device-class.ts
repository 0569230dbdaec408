import type { FieldError } from "../../../api/field-error.ts";
import { DEVICE_CLASSES, type DeviceClass, type DeviceClassSpec } from "../../../api/generated/resource-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { betaProtobufFormat } from "../../apiserver/cache/stored-format.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { countSpecChange, startGeneration } from "../networking/generation.ts";
import { gate } from "../pod/gated-fields.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkConfiguration, listOf, MAX_ITEMS } from "./parts.ts";
import { compileSelectors } from "./selectors.ts";

const dropExtendedResource = gate(({ spec }: DeviceClass) => [spec], "extendedResourceName");

export const deviceClassStrategy: Strategy<DeviceClass> = {
  resource: DEVICE_CLASSES,
  storedFormat: betaProtobufFormat(DEVICE_CLASSES, "v1beta2"),
  prepareForCreate(deviceClass) {
    dropExtendedResource(deviceClass, undefined);
    startGeneration(deviceClass);
  },
  prepareForUpdate(deviceClass, old) {
    dropExtendedResource(deviceClass, old);
    countSpecChange(deviceClass, old);
  },
  validate: ({ spec }) => checkChanges(spec, {}),
  validateUpdate: ({ spec }, old) => checkChanges(spec, old.spec),
  deletion: { returnsObject: true },
  columns: [nameColumn, ageColumn],
};

async function checkChanges({ selectors, config }: DeviceClassSpec, old: DeviceClassSpec): Promise<FieldError[]> {
  return [
    ...(semanticEqual(selectors, old.selectors)
      ? []
      : (await compileSelectors([selectors]))("spec.selectors", selectors)),
    ...(semanticEqual(config, old.config) ? [] : listOf(MAX_ITEMS, checkConfiguration)("spec.config", config)),
  ];
}
