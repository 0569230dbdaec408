import { expect, test } from "vitest";
import { decode, encode } from "./codec.ts";

const DATA = { key: "/a", value: Buffer.from("b"), lease: 7n };

test("bytes and bigints come back as they went", () => {
  expect(decode(encode(DATA))).toEqual(DATA);
});

test.each([
  ["no length", Buffer.of(0)],
  ["half of its JSON", encode(DATA).subarray(0, 12)],
  ["a bigint that is no number", encode({ $n: "x" })],
])("data with %s is called damaged", (_, bytes) => {
  expect(() => decode(bytes)).toThrow("the encoded data is damaged");
});
