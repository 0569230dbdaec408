import { type FieldError, invalid, tooLong } from "../../../api/field-error.ts";
import { CONFIG_MAPS, type ConfigMap } from "../../../api/generated/core-v1.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkDataKeys, checkFrozen, MAX_DATA_BYTES, totalBytes } from "./keyed-data.ts";

export const configMapStrategy: Strategy<ConfigMap> = {
  resource: CONFIG_MAPS,
  validate: checkConfigMap,
  validateUpdate: (configMap, old) => [
    ...checkFrozen(configMap, old, ["data", "binaryData"]),
    ...checkConfigMap(configMap),
  ],
  columns: [
    nameColumn,
    {
      name: "Data",
      description: "How many keys it holds.",
      cell: ({ data = {}, binaryData = {} }) => Object.keys(data).length + Object.keys(binaryData).length,
    },
    ageColumn,
  ],
};

function checkConfigMap({ data = {}, binaryData = {} }: ConfigMap): FieldError[] {
  // Keys become file names in one folder, so the two maps cannot share one.
  const shared = Object.keys(data).filter((key) => Object.hasOwn(binaryData, key));
  const bytes = totalBytes(data, "utf8") + totalBytes(binaryData, "base64");
  return [
    ...checkDataKeys("data", data),
    ...shared.map((key) => invalid(`data[${key}]`, key, "binaryData has the same key: keep it in one of the two")),
    ...checkDataKeys("binaryData", binaryData),
    ...(bytes > MAX_DATA_BYTES ? [tooLong("[]", MAX_DATA_BYTES)] : []),
  ];
}
