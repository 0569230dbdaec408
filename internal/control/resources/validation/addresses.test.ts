import { expect, test } from "vitest";
import { formatCidr, formatIp } from "../../../net/ip.ts";
import { parseLegacyCidr, parseLegacyIp } from "../../../net/legacy.ts";
import { checkCanonicalCidr, checkCanonicalIp, checkEndpointIp, cidrWarnings, ipWarnings } from "./addresses.ts";

test.each([
  ["10.0.0.1", "10.0.0.1"],
  ["010.000.0.00001", "10.0.0.1"],
  ["::ffff:10.0.0.1", "10.0.0.1"],
  ["::FFFF:a00:1", "10.0.0.1"],
  ["2001:0DB8:0:0::00001", "2001:db8::1"],
])("reads the legacy address %s as %s", (text, canonical) => {
  expect(formatIp(parseLegacyIp(text))).toBe(canonical);
  const flaws = text === canonical ? 0 : 1;
  expect(ipWarnings("ip", text)).toHaveLength(flaws);
  expect(checkCanonicalIp("ip", text)).toHaveLength(flaws);
});

test.each([
  "",
  "10.0.0",
  "10.0.0.256",
  "0x0a.0.0.1",
  " 10.0.0.1",
  "10.0.0.1\n",
  "fe80::1%eth0",
  "1::2::3",
  "1:".repeat(1e6),
])("refuses what is no address (%#)", (text) => {
  expect(parseLegacyIp(text)).toBeUndefined();
  expect(ipWarnings("ip", text)).toEqual([]);
});

test.each([
  { text: "10.0.0.0/8", read: "10.0.0.0/8", warnings: 0 },
  { text: "10.0.0.0/08", read: "10.0.0.0/8", warnings: 1 },
  { text: "10.0.0.1/8", read: "10.0.0.1/8", warnings: 1 },
  { text: "010.0.0.1/8", read: "10.0.0.1/8", warnings: 2 },
  { text: "::ffff:10.0.0.0/104", read: "10.0.0.0/8", warnings: 1 },
  { text: "2001:DB8::/32", read: "2001:db8::/32", warnings: 1 },
  { text: "2001:DB8::1/32", read: "2001:db8::1/32", warnings: 1 },
])("reads the legacy range $text", ({ text, read, warnings }) => {
  expect(formatCidr(parseLegacyCidr(text))).toBe(read);
  expect(cidrWarnings("cidr", text)).toHaveLength(warnings);
  expect(checkCanonicalCidr("cidr", text)).toHaveLength(Math.min(warnings, 1));
});

test.each([
  "0.0.0.0",
  "::",
  "127.9.9.9",
  "0127.0.0.1",
  "::ffff:127.0.0.1",
  "::1",
  "169.254.1.1",
  "febf::1",
  "224.0.0.9",
  "ff12::1",
])("no endpoint may be at %s", (text) => {
  expect(checkEndpointIp("ip", text)).toMatchObject([{ type: "FieldValueInvalid", field: "ip" }]);
});

test.each(["10.0.0.1", "224.0.1.1", "fec0::1", "ff05::1"])("an endpoint may be at %s", (text) => {
  expect(checkEndpointIp("ip", text)).toEqual([]);
});
