import { expect, test } from "vitest";
import { formatCidr, parseCidr } from "../../../net/ip.ts";
import { planRanges } from "./address-ranges.ts";

test.each([
  ["the first range", "10.42.0.0/16", "", "10.42.0.0/24"],
  ["past the highest before a gap", "10.42.0.0/16", "10.42.0.0/24 10.42.2.0/24", "10.42.3.0/24"],
  ["a gap once the end is reached", "10.42.0.0/23", "10.42.1.0/24", "10.42.0.0/24"],
  ["past ranges of other sizes", "10.42.0.0/16", "10.42.0.0/23 10.42.2.0/26", "10.42.3.0/24"],
  ["no notice of ranges outside", "10.42.0.0/16", "10.99.0.0/24", "10.42.0.0/24"],
  ["all of a small network", "10.42.0.0/26", "", "10.42.0.0/26"],
  ["one of each family", "10.42.0.0/16 fd00::/56", "fd00::/64", "10.42.0.0/24 fd00:0:0:1::/64"],
  ["none if one family is full", "10.42.0.0/24 fd00::/56", "10.42.0.0/24", undefined],
])("takes %s", (_name, networks, taken, expected) => {
  const parse = (text) => text.split(" ").filter(Boolean).map(parseCidr);
  expect(planRanges(parse(networks), parse(taken))?.map(formatCidr).join(" ")).toBe(expected);
});
