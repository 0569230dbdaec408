import {
  anything,
  embedded,
  integer,
  intOrString,
  keyedList,
  listOf,
  mapOf,
  objectOf,
  setOf,
  text,
} from "./definitions.ts";

const pair = objectOf({ a: text, b: listOf(text) });
const item = objectOf({ a: text, b: { ...text, default: "b" }, c: text, d: pair }, { required: ["a", "d"] });
const withMetadata = (metadata) => objectOf({ metadata });
const inMetadata = (properties) => embedded({ properties: { metadata: objectOf(properties) } });
const SHAPING = [
  ...[text, { description: "a" }, { title: "a" }, { default: 1 }, { nullable: true }, anything, intOrString],
  ...[true, false, text].map((additionalProperties) => ({ additionalProperties })),
  ...[{ "x-kubernetes-validations": [{ rule: "true" }] }, { "x-kubernetes-embedded-resource": true }],
  ...[{ pattern: "(" }, { example: 1 }, { format: "a" }, { uniqueItems: true }, { id: "a" }],
];

/** Schemas of a whole resource. */
export const ROOTS = [
  ...[{}, anything, text, intOrString, embedded(), mapOf(text), mapOf(true), { type: "object", nullable: true }],
  ...[{}, { apiVersion: "v1", kind: "A" }, { a: 1 }].map((value) => ({ type: "object", default: value })),
  ...["apiVersion", "kind", "metadata"].flatMap((name) =>
    [text, { type: "object" }, anything, { ...text, default: "a" }].map((schema) => objectOf({ [name]: schema })),
  ),
  ...[{ description: "a" }, { example: 1 }, { required: ["name"] }, { default: {} }, anything].map((rest) =>
    withMetadata({ type: "object", ...rest }),
  ),
  withMetadata(objectOf({ name: { ...text, maxLength: 3 }, generateName: text })),
  withMetadata(objectOf({ name: { ...text, default: "a" } })),
  withMetadata(objectOf({ name: embedded() })),
  withMetadata(objectOf({ name: text, labels: mapOf(text) })),
  ...[
    { a: {} },
    { c: {} },
    { metadata: {} },
    { a: { items: {} } },
    { b: { items: { properties: { c: {} } } } },
  ].flatMap((properties) => [
    { ...pair, anyOf: [{ properties }] },
    { ...pair, not: { allOf: [{}, { properties }] } },
  ]),
  ...[{ minProperties: 1 }, { enum: [{}] }, { required: ["a"] }, { title: "a", maxLength: 1 }, { items: text }].map(
    (rest) => ({ ...pair, ...rest }),
  ),
  { type: "string", id: "a" },
  { type: "string", minProperties: 1 },
];

/** Schemas of one field. */
export const FIELDS = [
  ...SHAPING.flatMap((constraint) => [
    { ...pair, oneOf: [{}, constraint] },
    { ...pair, not: { properties: { b: { items: constraint } } } },
  ]),
  { ...pair, anyOf: [{ properties: { undeclared: {} } }] },
  ...[intOrString, text, {}].flatMap((base) => [
    { ...base, anyOf: [integer, text] },
    { ...base, anyOf: [text, integer] },
    { ...base, anyOf: [{ ...integer, minimum: 1 }, text] },
    { ...base, anyOf: [{ ...integer, example: 1 }, text] },
    { ...base, allOf: [{ anyOf: [integer, text] }, { pattern: "a" }] },
    { ...base, allOf: [{}, { anyOf: [integer, text] }] },
  ]),
  ...[{ ...intOrString, ...anything }, { ...intOrString, ...text }, { type: "null" }, { type: "array" }, listOf({})],
  ...[listOf([text]), listOf([{ type: "other" }]), listOf([]), listOf(true), mapOf({}), { ...text, items: {} }],
  ...[true, false, text].map((additionalProperties) => ({ ...pair, additionalProperties })),
  ...[{ a: ["b"] }, { a: { type: "other" } }].map((dependencies) => ({ ...pair, dependencies })),
  { ...pair, definitions: { a: { type: "other" } }, patternProperties: { a: { type: "other" } } },
  ...[
    ...["(?=a)", "\\1", "a{1001}", "(a{100}){100}", "\\p{Greek}", "\\p{Nope}", "(?P<a>b)", "(?<a>b)", "\\Z", "\\z"],
    ...["[[:nope:]]", "a**", "a++", "\\C", "\\u0041", "\\x{41}", "(?i)a", "[b-a]", "\\Qa(\\E", "(?<!a)b", "\\/", "\\-"],
  ].map((pattern) => ({ ...text, pattern })),
  ...[embedded({}), embedded({ properties: { a: text } }), embedded({ additionalProperties: text })],
  ...[embedded({ ...anything, type: undefined }), embedded({ properties: { kind: integer, metadata: text } })],
  ...["a", "a/b"].map((name) => inMetadata({ name: { ...text, default: name } })),
  ...["a", "!"].map((value) => inMetadata({ labels: objectOf({ a: { ...text, default: value } }) })),
  ...["a", "!"].map((value) => inMetadata({ finalizers: listOf({ ...text, default: value }) })),
  ...["A", "", "A.b"].map((kind) => embedded({ properties: { kind: { ...text, default: kind } } })),
  inMetadata({ labels: mapOf({ ...text, default: "a" }) }),
  inMetadata({ labels: { ...integer, default: 1 } }),
  inMetadata({ other: { ...text, maxLength: 0, default: "a" } }),
  embedded({ properties: { metadata: { type: "object", default: { name: "a", other: 1 } } } }),
  mapOf({ ...text, default: 1 }),
  ...[text, pair, listOf(text), setOf(text), { ...text, nullable: true }, anything].map((items) => setOf(items)),
  ...["atomic", "granular"].map((type) => setOf({ ...pair, "x-kubernetes-map-type": type })),
  ...[[], ["a"], ["a", "b"], ["a", "a"], ["c"], ["d"], ["e"], ["constructor"]].map((keys) => keyedList(item, keys)),
  ...[text, undefined, [item], { ...item, nullable: true }, anything].map((items) => keyedList(items, ["a"])),
  keyedList(objectOf({ a: { ...text, nullable: true } }, { required: ["a"] }), ["a"]),
  keyedList(objectOf({ a: intOrString }, { required: ["a"] }), ["a"]),
  { ...anything, "x-kubernetes-list-type": "set", "x-kubernetes-map-type": "atomic" },
  JSON.parse('{"type":"object","properties":{"__proto__":{"type":"other"},"constructor":{"type":"string"}}}'),
];
