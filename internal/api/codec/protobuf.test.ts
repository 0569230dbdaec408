import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseJson } from "../json.ts";
import { structForKind, structOf } from "../schema.ts";
import { conform } from "./conform.ts";
import { DecodeError } from "./decode-error.ts";
import {
  decodeMessage,
  decodeMetadata,
  decodeProtobuf,
  encodeField,
  encodeProtobuf,
  encodeWatchEvent,
  envelopeAround,
  openEnvelope,
  storedAsListItem,
} from "./protobuf.ts";

const FIXTURES = process.env.PROA_API_FIXTURES ?? join(import.meta.dirname, "../../../../shared/corpus/api-fixtures");
const canonical = (object) => conform(structForKind(object.apiVersion, object.kind), object);
const roundTrip = (object) => decodeProtobuf(encodeProtobuf(canonical(object)));

test.each([{}, { name: "a", namespace: "b", uid: "c", generation: 2, labels: { long: "x".repeat(200) } }])(
  "stored bytes with a version put in are the list's item",
  (metadata) => {
    const mapOf = (more) =>
      canonical({ apiVersion: "v1", kind: "ConfigMap", metadata: { ...metadata, ...more }, data: { a: "b" } });
    const item = encodeField(2, structForKind("v1", "ConfigMap"), mapOf({ resourceVersion: "1234" }));
    expect(storedAsListItem(encodeProtobuf(mapOf({})), "1234")).toEqual(item);
  },
);

describe("the round-trip fixtures of k8s.io/api v1.34.0", () => {
  if (!existsSync(FIXTURES)) {
    test.skip(`are absent: set PROA_API_FIXTURES to a copy of its testdata/v1.34.0`, () => {});
    return;
  }
  const names = readdirSync(FIXTURES).flatMap((file) => file.match(/^(.*)\.pb$/)?.[1] ?? []);
  const fixture = (name) => ({
    json: parseJson(readFileSync(join(FIXTURES, `${name}.json`), "utf8")),
    bytes: readFileSync(join(FIXTURES, `${name}.pb`)),
  });

  test.each(names.filter((name) => name !== "core.v1.WatchEvent"))("%s converts both ways, byte for byte", (name) => {
    const { json, bytes } = fixture(name);
    const complaints = [];
    const object = conform(structForKind(json.apiVersion, json.kind), json, complaints);
    expect(complaints).toEqual([]);
    expect(object).toEqual(json);
    expect(encodeProtobuf(object).toString("hex")).toBe(bytes.toString("hex"));
    expect(JSON.stringify(decodeProtobuf(bytes))).toBe(JSON.stringify(json));
  });

  test("so does core.v1.WatchEvent, which names no kind", () => {
    const { json, bytes } = fixture("core.v1.WatchEvent");
    const message = encodeWatchEvent(json.type, Buffer.from(JSON.stringify(json.object)));
    const { head, tail } = envelopeAround({ apiVersion: "", kind: "" }, message.length);
    expect(Buffer.concat([head, message, tail]).toString("hex")).toBe(bytes.toString("hex"));
    expect(decodeMessage(structOf("meta.v1.WatchEvent"), openEnvelope(bytes).message)).toEqual(json);
  });
});

test("a pointer's zero survives, and another field's zero is dropped", () => {
  const spec = { hostNetwork: false, securityContext: { runAsUser: 0 }, volumes: [{ name: "v", emptyDir: {} }] };
  expect(roundTrip({ apiVersion: "v1", kind: "Pod", spec })).toStrictEqual({
    kind: "Pod",
    apiVersion: "v1",
    metadata: {},
    spec: { containers: [], securityContext: { runAsUser: 0 }, volumes: [{ name: "v", emptyDir: {} }] },
    status: {},
  });
});

test.each(["9007199254740993", "9223372036854775807", "-9223372036854775808", "-1", "4294967296"])(
  "the integer %s survives JSON and protobuf",
  (digits) => {
    const pod = parseJson(`{"apiVersion":"v1","kind":"Pod","spec":{"activeDeadlineSeconds":${digits}}}`);
    expect(JSON.stringify(roundTrip(pod))).toContain(`"activeDeadlineSeconds":${digits}}`);
  },
);

test("__proto__ and constructor are ordinary keys, and keys sort by their bytes", () => {
  const data = '{"__proto__":"a","constructor":"b","\uff5e":"c","\u{1f600}":"d"}';
  const reversed = Object.fromEntries(Object.entries(JSON.parse(data)).reverse());
  const decoded = decodeProtobuf(encodeProtobuf({ apiVersion: "v1", kind: "ConfigMap", data: reversed }));
  expect(JSON.stringify(decoded.data)).toBe(data);
});

test("a schema's unions and free-form values survive", () => {
  const openAPIV3Schema = {
    type: "object",
    default: { a: [1, null, false] },
    enum: [0, "", false],
    maximum: 1.5,
    additionalProperties: false,
    properties: {
      list: { items: { type: "string" }, additionalProperties: { type: "integer" } },
      tuple: { items: [{}] },
    },
    dependencies: { a: ["b"], c: { type: "object" } },
  };
  const spec = { versions: [{ name: "v1", schema: { openAPIV3Schema } }] };
  const decoded = roundTrip({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", spec });
  expect(decoded.spec.versions[0].schema.openAPIV3Schema).toEqual(openAPIV3Schema);
});

test("metadata can be read alone", () => {
  const metadata = { name: "a", labels: { b: "c" } };
  expect(decodeMetadata(encodeProtobuf({ apiVersion: "v1", kind: "Secret", metadata, data: { k: "AA==" } }))).toEqual(
    metadata,
  );
});

test("damaged bytes decode or are refused with a DecodeError, never anything else", () => {
  const container = { name: "c", resources: { limits: { cpu: "1" } }, readinessProbe: { tcpSocket: { port: "web" } } };
  const metadata = {
    name: "p",
    creationTimestamp: "2030-01-01T00:00:00Z",
    managedFields: [{ fieldsV1: { "f:spec": {} } }],
  };
  const bytes = encodeProtobuf({ apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [container] } });
  let refused = 0;
  for (let index = 0; index < bytes.length; index++) {
    for (const damaged of [bytes.subarray(0, index), ...[0, 0x7f, 0xff].map((byte) => bytes.with(index, byte))]) {
      try {
        conform(structOf("core.v1.Pod"), decodeProtobuf(damaged));
      } catch (error) {
        expect(error).toBeInstanceOf(DecodeError);
        refused++;
      }
    }
  }
  expect(refused).toBeGreaterThan(bytes.length);
});
