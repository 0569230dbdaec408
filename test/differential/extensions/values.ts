import { ExactInteger } from "../../../internal/api/json.ts";
import {
  anything,
  boolean,
  embedded,
  integer,
  intOrString,
  keyedList,
  listOf,
  mapOf,
  number,
  objectOf,
  setOf,
  text,
} from "./definitions.ts";

/** Schemas, each with values to try: as its default, and in a custom resource. */
export type ValueCase = [schema: object, ...values: unknown[]];

const ONE_OF_EACH = ["a", "", 1, 1.5, true, [], ["a"], {}, { a: 1 }];
const large = new ExactInteger(2n ** 53n + 1n);
const pod = { apiVersion: "v1", kind: "Pod" };
const pair = objectOf({ a: text, b: integer });
const named = objectOf({ name: text, port: { ...integer, default: 80 }, note: text }, { required: ["name"] });

const FORMATS = {
  bsonobjectid: ["507f1f77bcf86cd799439011", "507F1F77BCF86CD799439011", "507f1f77"],
  byte: ["YQ==", "YQ=", "YQ", "YW-_", "YW+/", "====", "YQ==\n"],
  cidr: ["10.0.0.0/8", "10.0.0.1/33", "010.0.0.0/8", "::1/64", "10.0.0.0"],
  creditcard: ["4111 1111 1111 1111", "4111111111111112", "378282246310005", "1234567812345670"],
  date: ["2020-02-29", "2021-02-29", "2020-1-1", "2020-01-01T00:00:00Z"],
  "date-time": [
    ...["2020-01-01T00:00:00Z", "2020-01-01t00:00:00.5z", "2020-01-01T00:00:00+01:00", "2020-01-01T00:00:00"],
    ...["2020-01-01T24:00:00Z", "2020-01-01T23:59:60Z", "2020-01-01 00:00:00Z", "2020-01-01T00:00:00+99:99"],
  ],
  duration: ["1h30m", "0", "3 days", "1w", "2 Hours", "1", "P1D", "5 parsecs", "in 5 min", "-1.5s"],
  email: ["a@b", "A B <a@b.c>", "a.@b", "a b@c", '"a b"@c', "@b", "a@", "a@b@c", "é@b", "<a@b>", "a@[1.2.3.4]"],
  hexcolor: ["#fff", "FFFFFF", "#ffff"],
  hostname: ["a", "a-b", "ab-c", "a.b", "a.bc", "a.b1", "a-.bc", "a_b.cd", "é.example", "a.bc.", "1.2.3.4", "a.b-c"],
  ipv4: ["1.2.3.4", "01.2.3.4", "1.2.3", "::1", "::ffff:1.2.3.4", "256.1.1.1"],
  ipv6: ["::1", "1.2.3.4", "::ffff:1.2.3.4", "fe80::1%eth0", "00001::"],
  isbn: ["0321751043", "978-0321751041", "0321751044"],
  isbn10: ["0-8044-2957-X", "978-0321751041"],
  isbn13: ["978 0321751041", "9780321751042"],
  mac: ["00:11:22:aa:BB:cc", "00-11-22-33-44-55", "0011.2233.4455", "00:11:22:33:44", "001122334455"],
  password: ["a"],
  rgbcolor: ["rgb(0, 128,255)", "rgb(256,0,0)", "rgb(01,0,0)", "rgb(0,0)"],
  ssn: ["123-45-6789", "123456789", "123 45 6789"],
  uri: [
    "https://a/b?c#d",
    "/a",
    "a",
    "a:b",
    "*",
    "http://",
    "http://a b/",
    "/%zz",
    "http://a:b/",
    "//a",
    "http://[::1",
  ],
  uuid: ["123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000", "123e4567"],
  uuid3: ["123e4567-e89b-32d3-0456-426614174000", "123e4567-e89b-12d3-a456-426614174000"],
  uuid4: ["123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-42d3-0456-426614174000"],
  uuid5: ["123e4567-e89b-52d3-8456-426614174000", "123e4567-e89b-42d3-a456-426614174000"],
  "k8s-short-name": ["a-b", "a.b"],
  "k8s-long-name": ["a.b", "A"],
  other: ["a"],
};

export const VALUE_CASES: Record<string, ValueCase[]> = {
  types: [text, integer, number, boolean, listOf(text), mapOf(integer), pair, anything, intOrString]
    .concat([
      { ...text, format: "date" },
      { ...integer, format: "int32" },
      { ...number, format: "float" },
      { ...boolean, format: "date" },
      { ...anything, format: "date" },
      { ...intOrString, anyOf: [integer, text], pattern: "^a$" },
    ])
    .map((schema) => [schema, ...ONE_OF_EACH]),
  formats: Object.entries(FORMATS).map(([format, values]) => [{ ...text, format }, "", ...values]),
  numbers: [
    [{ ...integer, minimum: 1, maximum: 3 }, 0, 1, 3, 4, large],
    [{ ...number, minimum: 1, maximum: 3, exclusiveMinimum: true, exclusiveMaximum: true }, 1, 1.1, 3],
    [{ ...integer, minimum: 1.5, maximum: 2.5 }, 1, 2, 3],
    [{ ...number, minimum: 1.5, maximum: 2.5 }, 1, 1.4, 2, 3],
    [{ ...integer, multipleOf: 3 }, 0, -3, 4, large],
    [{ ...number, multipleOf: 0.1 }, 0.3, 0.35, 2],
    [{ ...number, multipleOf: 2.5 }, 4, 5, 7.5],
    [{ ...number, multipleOf: 0 }, 1, 1.5],
    [{ ...integer, multipleOf: -2 }, 4],
    [{ ...integer, format: "int32" }, 2 ** 31 - 1, 2 ** 31, -(2 ** 31) - 1],
    [{ ...integer, format: "int32", maximum: 2 ** 32 }, 1],
    [{ ...integer, format: "int64" }, large, 1e30],
    [{ ...number, format: "float" }, 1e30, 1e39],
  ],
  text: [
    [{ ...text, minLength: 2, maxLength: 3, pattern: "^a" }, "a", "b", "a😀😀", "abcd", "bbbb", "bb"],
    [{ ...text, pattern: "(?i)^[[:alpha:]]\\pL$" }, "Aé", "A1", "ab\n"],
    [{ ...text, pattern: "b" }, "abc", "ac"],
    [{ ...text, enum: ["a", "b"] }, "a", "c", 1],
    [{ ...anything, enum: [1, { a: [1] }, null] }, 1, "1", { a: [1] }, { a: [2] }],
    [{ ...number, enum: [1.5, 2] }, 1.5, 2, 1],
  ],
  collections: [
    [listOf(text, { minItems: 1, maxItems: 2 }), [], ["a"], ["a", "b", "c"], [1, "a", 2]],
    [listOf(listOf(pair)), [[{ a: 1 }]], [[{ c: 1 }]], [null]],
    [listOf({ ...text, nullable: true }), [null]],
    [listOf({ ...text, nullable: true, enum: ["a"] }), [null]],
    [listOf({ ...text, default: "a" }), [null]],
    [mapOf(text, { minProperties: 1, maxProperties: 2, required: ["a"] }), {}, { b: 1 }, { b: 1, c: "", d: "" }],
    [mapOf(text), { "a.b": 1 }, { a: null }, JSON.parse('{"__proto__":1,"constructor":""}')],
    [mapOf({ ...text, default: "a" }), { a: null }],
    [mapOf(true), { a: 1 }, { a: { b: 1 } }, { a: [{ b: 1 }] }],
    [mapOf(false), {}, { a: 1 }],
    [setOf(text), ["a", "b"], ["a", "b", "a", "a"]],
    [setOf({ ...pair, "x-kubernetes-map-type": "atomic" }), [{ a: "a" }, { a: "b" }], [{ a: "a" }, { a: "a" }]],
    [keyedList(named, ["name", "port"]), [{ name: "a" }, { name: "a", port: 1 }], [{ name: "a" }, { name: "a" }], [1]],
  ],
  "pruning and defaults": [
    [pair, { a: "a", c: 1 }, { a: null }, JSON.parse('{"__proto__":{"a":1}}')],
    [objectOf({ pair }, anything), { other: { a: null }, pair: { c: 1 } }],
    [listOf(objectOf({ pair }), anything), [{ other: 1, pair: { c: 1 } }]],
    [objectOf({ a: { ...text, default: "a", nullable: true } }), {}, { a: null }],
    [objectOf({ a: { ...text, default: "a" } }, { required: ["a"] }), {}, { a: null }],
    [objectOf({ outer: objectOf({ a: { ...text, default: "a" } }, { default: {} }) }), {}],
  ],
  constraints: [
    [{ ...pair, anyOf: [{ required: ["a"] }, { required: ["b"] }] }, {}, { b: 1 }],
    [{ ...pair, oneOf: [{ required: ["a"] }, { required: ["b"] }] }, {}, { b: 1 }, { a: "", b: 1 }],
    [{ ...pair, oneOf: [{ required: ["a"] }, { properties: { b: { minimum: 2 } } }] }, { b: 1 }],
    [{ ...pair, allOf: [{ required: ["a"] }, { properties: { b: { minimum: 2 } } }] }, { b: 1 }, { a: "" }],
    [{ ...pair, not: { required: ["a"] } }, {}, { a: "" }],
    [{ ...text, anyOf: [{ format: "ipv4" }, { format: "ipv6" }] }, "::1", "a"],
    [objectOf({ inner: { ...text, not: { enum: ["a"] } } }), { inner: "a" }],
  ],
  "embedded resources": [
    [
      embedded(),
      ...[pod, {}, { apiVersion: "", kind: "" }, { apiVersion: "a/b/c", kind: "A.b" }, { ...pod, kind: 1 }],
      ...[1, { name: "a/b" }, { name: "A", namespace: "B" }, { labels: { "!": "a" } }, { labels: 1 }, { other: 1 }].map(
        (metadata) => ({ ...pod, metadata }),
      ),
    ],
    [embedded({ properties: { spec: pair } }), { ...pod, metadata: { name: "a" }, spec: { c: 1 }, other: 1 }],
    [listOf(mapOf(embedded())), [{ a: pod, b: {} }]],
  ],
};
