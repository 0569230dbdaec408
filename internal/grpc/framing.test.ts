import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { framed, MessageSplitter } from "./framing.ts";

const texts = ["one", "", "x".repeat(100), "last"];
const bytes = Buffer.concat(texts.map((text) => framed(Buffer.from(text))));
const compressed = (text) => framed(gzipSync(text)).fill(1, 0, 1);

test.each([1, 2, 5, 7, 64, 1000])("finds the messages in pieces of %i bytes", (size) => {
  const splitter = new MessageSplitter(100);
  const found = [];
  for (let at = 0; at < bytes.length; at += size) found.push(...splitter.take(bytes.subarray(at, at + size)));
  expect(found.map(String)).toEqual(texts);
  expect(splitter.isWithinMessage).toBe(false);
});

test("knows that a message is unfinished", () => {
  const splitter = new MessageSplitter(100);
  expect(splitter.take(bytes.subarray(0, -1))).toHaveLength(3);
  expect(splitter.isWithinMessage).toBe(true);
});

test("refuses a message that is too large from its prefix alone", () => {
  const prefix = framed(Buffer.alloc(101)).subarray(0, 5);
  expect(() => new MessageSplitter(100).take(prefix)).toThrow("ResourceExhausted");
});

test("reads gzip, within the same limit", () => {
  expect(new MessageSplitter(100, "gzip").take(compressed("small")).map(String)).toEqual(["small"]);
  expect(() => new MessageSplitter(100, "gzip").take(compressed("x".repeat(101)))).toThrow("ResourceExhausted");
  expect(() => new MessageSplitter(100, "zstd").take(compressed("small"))).toThrow("Unimplemented");
});
