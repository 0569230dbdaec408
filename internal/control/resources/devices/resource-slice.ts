import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { NodeSelector } from "../../../api/generated/core-v1.ts";
import * as dra from "../../../api/generated/resource-v1.ts";
import { dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import { betaProtobufFormat } from "../../apiserver/cache/stored-format.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { countSpecChange, startGeneration } from "../networking/generation.ts";
import { gate } from "../pod/gated-fields.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable, checkNonNegative } from "../validation/basics.ts";
import { atMostBytes, type Check, fields, ifSet, optionalName, positive, when } from "../validation/combinators.ts";
import { checkNodeSelector } from "../validation/node-selector.ts";
import { checkAttributeName, checkDriverName, checkLabelName, checkPoolName, setOf } from "./parts.ts";

type Spec = dra.ResourceSliceSpec;

const MAX_DEVICES = 128;
const MAX_PROPERTIES = 32;
const MAX_VALUE_BYTES = 64;
const MAX_SHOWN_KEY_LENGTH = 96;

export const resourceSliceStrategy: Strategy<dra.ResourceSlice> = {
  resource: dra.RESOURCE_SLICES,
  storedFormat: betaProtobufFormat(dra.RESOURCE_SLICES, "v1beta2"),
  allowsAnyPrefixOnUpdate: true,
  prepareForCreate(slice) {
    for (const drop of GATES) drop(slice.spec, undefined);
    startGeneration(slice);
  },
  prepareForUpdate(slice, old) {
    // In upstream's order, so a field that is then dropped counts as a change.
    countSpecChange(slice, old);
    for (const drop of GATES) drop(slice.spec, old.spec);
  },
  validate: ({ spec }) => checkSpec("spec", spec),
  validateUpdate: ({ spec }, old) => [
    ...checkSpec("spec", spec),
    ...checkImmutable("spec.pool.name", spec.pool.name, old.spec.pool.name),
    ...checkImmutable("spec.driver", spec.driver, old.spec.driver),
    ...checkImmutable("spec.nodeName", spec.nodeName, old.spec.nodeName),
  ],
  selectableFields: { "spec.nodeName": ({ spec }) => spec.nodeName ?? "", "spec.driver": ({ spec }) => spec.driver },
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    { name: "Node", description: "The node that has its devices.", cell: ({ spec }) => spec.nodeName ?? "" },
    { name: "Driver", description: "What publishes it.", cell: ({ spec }) => spec.driver },
    { name: "Pool", description: "The pool that it is part of.", cell: ({ spec }) => spec.pool.name },
    ageColumn,
  ],
};

const devicesOf = ({ devices }: Spec) => devices ?? [];
const GATED_DEVICE_FIELDS = [
  "taints",
  "consumesCounters",
  "nodeName",
  "nodeSelector",
  "allNodes",
  "bindsToNode",
  "bindingConditions",
  "bindingFailureConditions",
  "allowMultipleAllocations",
] as const;
const GATES = [
  gate((spec: Spec) => [spec], "sharedCounters"),
  gate((spec: Spec) => [spec], "perDeviceNodeSelection"),
  ...GATED_DEVICE_FIELDS.map((field) => gate(devicesOf, field)),
  gate((spec: Spec) => devicesOf(spec).flatMap(({ capacity = {} }) => Object.values(capacity)), "requestPolicy"),
];

function checkPlacement(
  path: string,
  { nodeName, nodeSelector, allNodes, perDeviceNodeSelection }: Spec,
): FieldError[] {
  const count = [nodeName, nodeSelector, allNodes, perDeviceNodeSelection].filter(Boolean).length;
  const why = "set exactly one of `nodeName`, `nodeSelector` and `allNodes`";
  return count === 0 ? [required(path, why)] : when(count > 1, invalid(path, undefined, why));
}

function checkSingleTerm(path: string, { nodeSelectorTerms: terms }: NodeSelector): FieldError[] {
  return when(terms?.length !== 1, invalid(`${path}.nodeSelectorTerms`, terms, "must have exactly one term"));
}

const semverErrors: NameRule = (text) => {
  const [, core, preRelease, build] = /^([\d.]+)(?:-([\w.-]+))?(?:\+([\w.-]+))?$/.exec(text) ?? [];
  const isNumber = (part: string) => /^(?:0|[1-9]\d*)$/.test(part);
  const isWord = (part: string) => /^[\dA-Za-z-]+$/.test(part);
  const isVersion =
    core?.split(".").length === 3 &&
    core.split(".").every(isNumber) &&
    (preRelease?.split(".") ?? []).every((part) => (/^\d+$/.test(part) ? isNumber(part) : isWord(part))) &&
    (build?.split(".") ?? []).every(isWord);
  return isVersion ? [] : ["must be a semantic version, as in '1.2.3-rc.1'"];
};

const checkAttribute = ifSet<dra.DeviceAttribute>(
  fields({
    string: atMostBytes(MAX_VALUE_BYTES),
    version: ifSet<string>(optionalName(semverErrors), atMostBytes(MAX_VALUE_BYTES)),
  }),
  (path, attribute) => {
    const why = "set exactly one of `int`, `bool`, `string` and `version`";
    const count = Object.keys(attribute).length;
    return count === 0 ? [required(path, why)] : when(count > 1, invalid(path, attribute, why));
  },
);

function properties<T>(check: Check<T>): Check<Record<string, T> | undefined> {
  return (path, map = {}) =>
    Object.entries(map).flatMap(([key, value]) => {
      const shown = key.length > MAX_SHOWN_KEY_LENGTH ? `${key.slice(0, 47)}...${key.slice(-46)}` : key;
      return [...checkAttributeName(`${path}[${shown}]`, key), ...check(`${path}[${shown}]`, value)];
    });
}

const checkDevice = ifSet<dra.Device>(
  fields({ name: checkLabelName, attributes: properties(checkAttribute), capacity: properties(() => []) }),
  (path, { attributes = {}, capacity = {} }) => {
    const count = Object.keys(attributes).length + Object.keys(capacity).length;
    return when(
      count > MAX_PROPERTIES,
      invalid(path, count, `may have ${MAX_PROPERTIES} attributes and capacities in all`),
    );
  },
);

const checkSpec = ifSet<Spec>(
  fields({
    driver: checkDriverName,
    pool: fields<dra.ResourcePool>({ name: checkPoolName, resourceSliceCount: positive, generation: checkNonNegative }),
    nodeName: optionalName(dnsSubdomainErrors),
    nodeSelector: ifSet(checkNodeSelector, checkSingleTerm),
    allNodes: (path, allNodes) => when(allNodes === false, invalid(path, false, "must be true, or unset")),
    devices: setOf<dra.Device>(MAX_DEVICES, checkDevice, "name"),
  }),
  checkPlacement,
);
