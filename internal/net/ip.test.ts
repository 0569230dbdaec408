import { isIP } from "node:net";
import { expect, test } from "vitest";
import { addressAt, cidrContains, formatIp, parseCidr, parseIp } from "./ip.ts";

test.each([
  ["10.0.0.1", "10.0.0.1"],
  ["FD00:0:0:1:0:0:0:1", "fd00:0:0:1::1"],
  ["::", "::"],
  ["64:ff9b::1.2.3.4", "64:ff9b::102:304"],
])("%s is written %s", (text, canonical) => {
  expect(formatIp(parseIp(text))).toBe(canonical);
});

test("takes for an address what Node does", () => {
  const parts = ["", "0", "aF", "12345", "g", "1.2.3.4", "01.2.3.4"];
  const joined = (count) => (count === 1 ? parts : joined(count - 1).flatMap((it) => parts.map((p) => `${it}:${p}`)));
  const texts = [1, 2, 3, 4].flatMap(joined).flatMap((it) => [it, `1:2:3:4:${it}`, `${it}:1:2:3:4:5`]);
  expect(texts.filter((text) => isIP(text) === 6).length).toBeGreaterThan(100);
  expect(texts.filter((text) => (parseIp(text)?.family ?? 0) !== isIP(text))).toEqual([]);
});

test.each(["", "010.0.0.1", "1.2.3", "fe80::1%eth0", "1::2::3", " 1.2.3.4"])("%j is no address", (text) => {
  expect(parseIp(text)).toBeUndefined();
});

test("a range starts at its network's address, and holds one family", () => {
  const cidr = parseCidr("10.42.3.7/23");
  expect(formatIp(addressAt(cidr, 1n))).toBe("10.42.2.1");
  const inside = ["10.42.3.255", "10.42.4.0", "::10.42.2.1"].map((text) => cidrContains(cidr, parseIp(text)));
  expect(inside).toEqual([true, false, false]);
  expect(["10.0.0.0/33", "10.0.0.0/08", "10.0.0.0"].map(parseCidr)).toEqual([undefined, undefined, undefined]);
});
