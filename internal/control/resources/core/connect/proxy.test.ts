import { expect, test } from "vitest";
import { splitProxyName } from "./proxy-name.ts";
import { isProxyable } from "./proxy-targets.ts";

test.each([
  "",
  "localhost",
  "0.0.0.0",
  "127.8.0.1",
  "169.254.0.1",
  "224.0.0.1",
  "::",
  "::1",
  "::ffff:127.0.0.1",
  "fe80::1",
])("no proxy leads to %j", (address) => expect(isProxyable(address)).toBe(false));

test.each(["10.42.0.2", "192.0.2.11", "fd00::2"])("a proxy may lead to %s", (address) => {
  expect(isProxyable(address)).toBe(true);
});

test("a name may come with a scheme and a port", () => {
  expect(splitProxyName("service", "web:metrics")).toEqual({ isHttps: false, name: "web", port: "metrics" });
  expect(splitProxyName("pod", "https:web:")).toEqual({ isHttps: true, name: "web", port: "" });
});

test.each(["a:b:c:d", "ftp:p:80", ":80", "p:65536"])("%s names no pod", (text) => {
  expect(() => splitProxyName("pod", text)).toThrow(`invalid pod request "${text}"`);
});
