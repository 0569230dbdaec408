import * as cel from "../../cel/index.ts";
import { DocumentFault } from "../../config/document.ts";

/** The CEL in the API server's own configuration files. Load it on first use. */

type Run = (input: unknown) => unknown;

const { STRING, listType, mapType } = cel;
const STRINGS = listType(STRING);
const EXTRA = mapType(STRING, STRINGS);

const strings = (...names: string[]) => Object.fromEntries(names.map((name) => [name, STRING]));
const struct = (name: string, fields: Record<string, cel.CelType>) => cel.objectType(`kubernetes.${name}`, fields);
const SELECTOR = struct("Selector", {
  rawSelector: STRING,
  requirements: listType(struct("SelectorRequirement", { ...strings("key", "operator"), values: STRINGS })),
});
const USER = struct("UserInfo", { ...strings("username", "uid"), groups: STRINGS, extra: EXTRA });
const REVIEW = struct("SubjectAccessReviewSpec", {
  ...strings("user", "uid"),
  groups: STRINGS,
  extra: EXTRA,
  nonResourceAttributes: struct("NonResourceAttributes", strings("path", "verb")),
  resourceAttributes: struct("ResourceAttributes", {
    ...strings("namespace", "verb", "group", "version", "resource", "subresource", "name"),
    fieldSelector: SELECTOR,
    labelSelector: SELECTOR,
  }),
});

/** Each throws a `DocumentFault` for an expression that cannot be compiled. What it returns throws if a run fails. */
export const expressions = {
  overClaims: (place: string, source: string, result?: "boolean"): Run =>
    compile(place, source, ["claims", mapType(STRING, cel.DYN)], result),
  overUser: (place: string, source: string): Run => compile(place, source, ["user", USER], "boolean"),
  overReview: (place: string, source: string): Run => compile(place, source, ["request", REVIEW], "boolean"),
};
export type Expressions = typeof expressions;

function compile(place: string, source: string, [name, type]: [string, cel.CelType], result?: "boolean"): Run {
  const resultTypes = result && [cel.BOOL];
  const { program, error } = cel.compile(source, { variables: { [name]: type }, resultTypes, stored: true });
  if (program === undefined) throw new DocumentFault(place, `does not compile: ${error}`);
  return (input) => {
    const { value, error: failure } = program.evaluate({ [name]: input });
    if (failure !== undefined) throw new Error(`expression '${source}' resulted in error: ${failure}`);
    return value instanceof cel.CelList ? [...value] : value;
  };
}
