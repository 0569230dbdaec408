import { describe, expect, test } from "vitest";
import { CASES, LEFT_OUT, reasonToLeaveOut } from "./conformance.suite.ts";
import * as cel from "./index.ts";
import { typeValue } from "./values/values.ts";

const PRIMITIVES = {
  BOOL: cel.BOOL,
  INT64: cel.INT,
  UINT64: cel.UINT,
  DOUBLE: cel.DOUBLE,
  STRING: cel.STRING,
  BYTES: cel.BYTES,
};

function typeOf({ primitive, listType, mapType, abstractType, wellKnown, messageType, ...other }) {
  if (listType) return cel.listType(typeOf(listType.elemType));
  if (mapType) return cel.mapType(typeOf(mapType.keyType), typeOf(mapType.valueType));
  if (abstractType) return cel.optionalType(typeOf(abstractType.parameterTypes[0]));
  if (wellKnown ?? messageType) return /duration/i.test(wellKnown ?? messageType) ? cel.DURATION : cel.TIMESTAMP;
  return PRIMITIVES[primitive] ?? ("null" in other ? cel.NULL : cel.DYN);
}

const READERS = {
  nullValue: () => null,
  boolValue: Boolean,
  stringValue: String,
  doubleValue: Number,
  int64Value: BigInt,
  uint64Value: (text) => new cel.Uint(BigInt(text)),
  bytesValue: (text) => Buffer.from(text, "base64"),
  typeValue,
  listValue: ({ values = [] }) => cel.listOf(values.map(celValueOf)),
  mapValue: ({ entries = [] }) => new cel.EntryMap(entries.map((it) => [celValueOf(it.key), celValueOf(it.value)])),
  objectValue: ({ value }) => (value.endsWith("s") ? cel.parseDuration(value) : cel.parseTimestamp(value)),
};

function celValueOf(written) {
  const [[kind, content]] = Object.entries(written);
  return READERS[kind](content);
}

/** Stricter than CEL's `==`: 1 is not 1.0, and NaN is NaN. */
function comparable(value) {
  if (value instanceof cel.CelList) return Array.from(value, comparable);
  if (value instanceof cel.CelMap)
    return new Map(Array.from(value.keys(), (key) => [comparable(key), comparable(value.get(key))]));
  return value === 0 ? 0 : value;
}

function check({ expr, typeEnv = [], bindings = {}, evalError, typedResult, checkOnly, value = typedResult?.result }) {
  const variables = Object.fromEntries(typeEnv.map(({ name, ident }) => [name, typeOf(ident.type)]));
  const { program, error } = cel.compile(expr, { variables, mixedLiterals: true, bindings: true });
  // What the specification expects to fail when it runs, Kubernetes may refuse sooner.
  if (evalError && error) return;
  expect(error).toBeUndefined();
  if (typedResult) expect(cel.formatType(program.type)).toBe(cel.formatType(typeOf(typedResult.deducedType)));
  if (checkOnly) return;
  const inputs = Object.entries(bindings).map(([name, it]) => [name, celValueOf(it.value)]);
  const outcome = program.evaluate(Object.fromEntries(inputs));
  if (evalError) expect(outcome.error).toBeDefined();
  else expect(outcome.error ?? comparable(outcome.value)).toEqual(value ? comparable(celValueOf(value)) : true);
}

describe("CEL's conformance data", () => {
  const kept = CASES.filter((it) => reasonToLeaveOut(it) === undefined);
  test.for([...Map.groupBy(kept, ({ id }) => id.split("/")[0])])("%s", ([_suite, cases]) => {
    const failures = cases.flatMap((it) => {
      try {
        check(it);
        return [];
      } catch (error) {
        return [`${it.id}: ${it.expr} ${error.message.replaceAll("\n", " ")}`];
      }
    });
    expect(failures.join("\n")).toBe("");
  });

  test("no more cases are left out than are listed", () => {
    const counts = Map.groupBy(CASES, reasonToLeaveOut);
    expect(LEFT_OUT.map((it) => [it.reason, counts.get(it)?.length])).toEqual(
      LEFT_OUT.map((it) => [it.reason, it.count]),
    );
    console.info(`${kept.length} of ${CASES.length} cases are run`);
  });
});
