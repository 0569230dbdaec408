import { afterEach, describe, expect, test, vi } from "vitest";
import { parseJson } from "../api/json.ts";
import * as cel from "./index.ts";

function run(source, inputs = {}, options = {}) {
  const variables = Object.fromEntries(Object.keys(inputs).map((name) => [name, cel.DYN]));
  const { program, error } = cel.compile(source, { variables, ...options });
  return program?.evaluate(inputs) ?? { error };
}

describe("compiling", () => {
  const self = cel.objectType("Spec", { names: cel.listType({ ...cel.STRING, maxSize: 60 }, { maxSize: 10 }) });
  const compile = (source, options?) => cel.compile(source, { variables: { self, oldSelf: self }, ...options });

  test("an error shows its place", () => {
    expect(compile("true &&\n'😀' in self.nmes").error).toBe(
      "ERROR: <input>:2:12: undefined field 'nmes'\n | '😀' in self.nmes\n | ...........^",
    );
  });

  test("a program knows its type, its variables and its worst cost", () => {
    const { program } = compile("self.names.all(name, name.contains('a'))");
    expect([program.type, program.uses("self"), program.uses("oldSelf")]).toEqual([cel.BOOL, true, false]);
    // Ten rounds of 3 for the loop, 1 for the name and 6 for the search; and 3 for the list and the result.
    expect(program.estimateCost()).toBe(103);
  });

  test("a result of type dyn does not pass for a bool", () => {
    expect(compile("dyn(true)", { resultTypes: [cel.BOOL] }).error).toBe("must evaluate to bool but got dyn");
  });

  test.each([
    ["a long one", `'${"a".repeat(100_000)}'`, "at most 100000 characters"],
    ["deep brackets", "[".repeat(50_000), "at most 250 levels"],
    ["a long chain", `1${"+1".repeat(40_000)}`, "at most 250 levels"],
    ["a type that doubles", `[1]${".map(x, {x: x})".repeat(100)}`, "too complex"],
    ["a tree that doubles", `optional.of(1)${".optMap(x, x)".repeat(100)}`, "too complex"],
  ])("refuses %s", (_name, source, why) => {
    expect(compile(source).error).toContain(why);
  });
});

describe("running", () => {
  afterEach(() => vi.restoreAllMocks());

  test("integers past 2^53 stay exact, and __proto__ is a key like any other", () => {
    const object = parseJson('{"big": 9007199254740993, "__proto__": 1}');
    expect(run("object.big - object['__proto__']", { object }).value).toBe(9007199254740992n);
    expect(run("has(object.constructor)", { object }).value).toBe(false);
  });

  test("a regular expression that would backtrack runs in linear time", () => {
    expect(run("text.matches('^(a+)+$')", { text: `${"a".repeat(50_000)}!` }).value).toBe(false);
  });

  test("`||` cannot drop the end of the budget", () => {
    const items = new Array(1000).fill(1);
    const outcome = run("items.all(a, items.all(b, true)) || true", { items });
    expect(outcome).toMatchObject({ cancelled: true, error: expect.stringContaining("cost limit exceeded") });
  });

  const deep = `[dyn(1)]${".map(x, dyn([x, x]))".repeat(60)}`;
  test.each([
    ["a long loop", "items.filter(a, false)"],
    ["comparing deep lists", `${deep}.all(x, x == x)`],
    ["searching them", `${deep}.indexOf(1)`],
    ["printing them", `'%s'.format([${deep}])`],
  ])("%s costs little, and is interrupted", (_name, source) => {
    let nowMs = 0;
    vi.spyOn(performance, "now").mockImplementation(() => (nowMs += 1000));
    const outcome = run(source, { items: new Array(10_000).fill(1) });
    expect(outcome).toMatchObject({ cancelled: true, error: expect.stringContaining("took too long") });
  });

  test.each([
    ["a string", "dyn('a')", "a string may be at most"],
    ["a list", "dyn([1])", "a list may hold at most"],
  ])("%s cannot double without end", (_name, start, why) => {
    expect(run(`[${start}]${".map(x, x + x)".repeat(60)}`).error).toContain(why);
  });

  test("an optional variable is empty when its input is undefined", () => {
    const { program } = cel.compile("oldSelf.orValue(7)", { variables: { oldSelf: cel.optionalType(cel.INT) } });
    expect([undefined, 1].map((oldSelf) => program.evaluate({ oldSelf }).value)).toEqual([7n, 1n]);
  });

  test("data of the wrong type fails", () => {
    const { program } = cel.compile("self + 1", { variables: { self: cel.INT } });
    expect(program.evaluate({ self: "1" }).error).toBe("invalid data, expected int, got string");
  });

  test("cel.bind works its value out once, and only if it is read", () => {
    expect(run("cel.bind(x, 1 / 0, 2)", {}, { bindings: true }).value).toBe(2n);
    expect(run("cel.bind(x, a + a + a, x + x)", { a: 1 }, { bindings: true })).toEqual({ value: 6n, cost: 8 });
  });

  test("the caller decides what the authorizer answers", () => {
    const decide = vi.fn(({ verb }) => ({ allowed: verb === "get", reason: "why" }));
    const ask = (source) => run(source, { authorizer: cel.authorizerValue(decide) });
    const pods = "authorizer.serviceAccount('a', 'b').group('').resource('pods').namespace('n').labelSelector('x')";
    expect(ask(`${pods}.check('get').allowed() && !authorizer.path('/x').check('put').allowed()`).value).toBe(true);
    const serviceAccount = { namespace: "a", name: "b" };
    expect(decide.mock.calls.flat()).toEqual([
      { verb: "get", serviceAccount, group: "", resource: "pods", namespace: "n", labelSelector: "x" },
      { verb: "put", path: "/x" },
    ]);
    expect(ask("[1, 2, 3].all(x, authorizer.path('/').check('get').allowed())").cancelled).toBe(true);
  });
});

test.each([
  "[3, 1, 2].sort() == [1, 2, 3]",
  "['bb', 'a'].sortBy(x, x.size()) == ['a', 'bb']",
  "[1, 2, 1].distinct() == [1, 2]",
  "[1, 2].reverse() == [2, 1]",
  "[1, 2, 3].slice(1, 2) == [2]",
  "[[1], [2, 3]].flatten() == [1, 2, 3]",
  "[[[1]], [[2]]].flatten(2) == [1, 2]",
  "lists.range(3) == [0, 1, 2]",
])("only a stored expression may say %s", (source) => {
  expect(run(source).error).toContain("undeclared reference");
  expect(run(source, {}, { stored: true }).value).toBe(true);
});
