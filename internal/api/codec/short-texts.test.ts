import { expect, test } from "vitest";
import { readShortText } from "./short-texts.ts";

test("a text reads as itself, whatever has had its slot", () => {
  // The first two have one hash, and there are more of the rest than slots.
  const texts = ["Aa", "BB", "", "é", "\0", ...Array.from({ length: 5000 }, (_, index) => `name-${index}`)];
  const read = (text) => readShortText(Buffer.from(`[${text}]`), 1, Buffer.byteLength(text) + 1);
  expect([...texts, ...texts].map(read)).toEqual([...texts, ...texts]);
});
