import { expect, test } from "vitest";
import { parseTokenFile } from "./token-file.ts";

const parse = (text) => Object.fromEntries(parseTokenFile(text, "tokens"));

test("spaces around a field mean nothing, quoted or not", () => {
  expect(parse(' a;b ,\tann ,1,  "staff, ops" ')).toEqual({
    "a;b": { username: "ann", uid: "1", groups: ["staff", "ops"] },
  });
});

test.each(["a;ann;1", "a;ann;1;b,c,d", 'a;ann;1;"b,c"', "a\tann\t1"])("the wrong separator in %j is named", (line) => {
  expect(() => parse(line)).toThrow("line 1 of tokens has semicolons or tabs between its fields");
});

test("a stray quote after a megabyte of spaces is refused at once", { timeout: 5000 }, () => {
  expect(() => parse(`a,${" ".repeat(1e6)}"`)).toThrow("has a stray quote");
});
