import * as types from "../types.ts";
import { AUTHORIZER_FUNCTIONS } from "./authorizer.ts";
import { CONVERSIONS } from "./conversions.ts";
import { LIST_RESHAPING_FUNCTIONS } from "./list-reshaping.ts";
import { LIST_FUNCTIONS } from "./lists.ts";
import { NAMED_FORMAT_FUNCTIONS } from "./named-formats.ts";
import { CIDR, IP, NETWORK_FUNCTIONS } from "./network.ts";
import { OPERATORS } from "./operators.ts";
import { OPTIONAL_FUNCTIONS } from "./optionals.ts";
import type { Library, Overload } from "./overload.ts";
import { QUANTITY_FUNCTIONS } from "./quantity.ts";
import { REGEX_FUNCTIONS } from "./regex.ts";
import { SEMVER_FUNCTIONS } from "./semver.ts";
import { STRING_FUNCTIONS } from "./strings.ts";
import { TIME_FUNCTIONS } from "./time.ts";
import { URL_FUNCTIONS } from "./urls.ts";

const { DYN } = types;
const NAMED_TYPES = [
  ...[types.NULL, types.BOOL, types.INT, types.UINT, types.DOUBLE, types.STRING, types.BYTES],
  ...[types.DURATION, types.TIMESTAMP, IP, CIDR],
  ...[types.listType(DYN), types.mapType(DYN, DYN), types.optionalType(DYN), types.typeOfType(DYN)],
];

const FUNCTIONS = [
  ...OPERATORS,
  ...CONVERSIONS,
  ...TIME_FUNCTIONS,
  ...OPTIONAL_FUNCTIONS,
  ...LIST_FUNCTIONS,
  ...STRING_FUNCTIONS,
  ...REGEX_FUNCTIONS,
  ...URL_FUNCTIONS,
  ...NETWORK_FUNCTIONS,
  ...QUANTITY_FUNCTIONS,
  ...SEMVER_FUNCTIONS,
  ...NAMED_FORMAT_FUNCTIONS,
  ...AUTHORIZER_FUNCTIONS,
];

const FOR_NEW = libraryOf(FUNCTIONS);
const FOR_STORED = libraryOf([...FUNCTIONS, ...LIST_RESHAPING_FUNCTIONS]);

export function libraryFor({ stored }: { stored?: boolean }): Library {
  return stored ? FOR_STORED : FOR_NEW;
}

function libraryOf(overloads: Overload[]): Library {
  return {
    functions: Map.groupBy(overloads, ({ name }) => name),
    types: new Map(NAMED_TYPES.map((type) => [type.name, type])),
  };
}
