import { expect, test } from "vitest";
import { structOf } from "../schema.ts";
import { conform } from "./conform.ts";
import { MAX_NESTING } from "./decode-error.ts";
import { inTextOrder, readJson } from "./json-text.ts";

const pod = (value, complaints) => conform(structOf("core.v1.Pod"), value, complaints);

test("unknown fields are dropped and named, and letter case counts", () => {
  const complaints = [];
  const { spec } = pod({ spec: { NodeName: "n", containers: [{ name: "c", imag: "x" }] } }, complaints);
  expect(spec).toEqual({ containers: [{ name: "c", resources: {} }] });
  expect(complaints).toEqual(['unknown field "spec.NodeName"', 'unknown field "spec.containers[0].imag"']);
});

test.each([
  [{ spec: { containers: {} } }, "spec.containers must be a list, not an object"],
  [{ spec: { priority: 2 ** 31 } }, "spec.priority must be a 32-bit integer, not 2147483648"],
  [{ spec: { hostPID: "true" } }, 'spec.hostPID must be true or false, not the string "true"'],
  [{ metadata: { labels: { version: 1.5 } } }, "metadata.labels.version must be a string, not 1.5"],
  [{ spec: { overhead: { memory: "1GB" } } }, "spec.overhead.memory must be a quantity"],
  [{ status: { startTime: "2030-02-30T00:00:00Z" } }, "status.startTime must be a time"],
  [[], "the document must be an object, not a list"],
])("a wrong type is refused by its path: %j", (value, message) => {
  expect(() => pod(value)).toThrow(message);
});

test("times and quantities take their canonical form", () => {
  const { spec, status } = pod({
    spec: { overhead: { cpu: 0.5, memory: "1024Mi" } },
    status: { startTime: "2030-01-01T02:00:00.75+02:00", conditions: [{ type: "Ready", status: "True" }] },
  });
  expect(spec.overhead).toEqual({ cpu: "500m", memory: "1Gi" });
  expect(status.startTime).toBe("2030-01-01T00:00:00Z");
  expect(status.conditions[0]).toMatchObject({ lastProbeTime: null, lastTransitionTime: null });
});

test("a repeated key is noted, and the last one holds", () => {
  const { value, complaints } = readJson('{"a":[{"b":"\\\\"},{"b":"\\",\\"b\\":","\\u0062":2}],"c":{"b":1}}');
  expect(value.a[1].b).toBe(2);
  expect(complaints).toEqual(['duplicate field "a[1].b"']);
});

test("complaints are put in the order of the text", () => {
  const text = '{"spec":{"containers":[{"a":1}],"hostPID":true,"b":1,"hostPID":true,"b":2},"c":1}';
  const { value, complaints } = readJson(text);
  pod(value, complaints);
  expect(inTextOrder(text, complaints)).toEqual([
    'unknown field "spec.containers[0].a"',
    'unknown field "spec.b"',
    'duplicate field "spec.hostPID"',
    'duplicate field "spec.b"',
    'unknown field "c"',
  ]);
});

test("many fields below a long key are quick to name and to order, and no complaint is lost", () => {
  const text = `{"${"k".repeat(1_000_000)}":{${'"a":1,'.repeat(200_000)}"a":1},"b":1}`;
  const complaints = ['unknown field "b"', ...readJson(text).complaints];
  expect(inTextOrder(text, complaints).map((complaint) => complaint.slice(-3))).toEqual(['.a"', '"b"']);
});

test("nesting is bounded", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(readJson(nested(MAX_NESTING)).complaints).toEqual([]);
  expect(() => readJson(nested(MAX_NESTING + 1))).toThrow("at most 500 levels");
});
