import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readEncryptionConfiguration, renderEncryptionConfiguration } from "./configuration.ts";
import { Encryption, isSealed } from "./encryption.ts";

const SECRET = "/registry/secrets/default/a";
const VALUE = Buffer.from("hunter2");
const keyOf = (type, name, bytes = 32) => ({ type, name, secret: randomBytes(bytes) });
const forSecrets = (...providers) => new Encryption([{ resources: ["secrets"], providers }]);

const directory = mkdtempSync(join(tmpdir(), "proa-encryption-"));
afterAll(() => rmSync(directory, { recursive: true }));
function read(text) {
  writeFileSync(join(directory, "file"), text);
  return readEncryptionConfiguration(join(directory, "file"), "--flag");
}

test.each([
  ["aescbc", 16],
  ["aescbc", 32],
  ["aesgcm", 24],
])("%s with %d bytes hides a value, differently each time, and gives it back", (type, bytes) => {
  const encryption = forSecrets(keyOf(type, "one", bytes));
  const sealed = Buffer.from(encryption.seal(SECRET, VALUE));
  expect(sealed.toString("latin1")).toMatch(new RegExp(`^k8s:enc:${type}:v1:one:`));
  expect(sealed.includes(VALUE)).toBe(false);
  expect(encryption.seal(SECRET, VALUE)).not.toEqual(sealed);
  expect(encryption.open(SECRET, sealed)).toEqual({ value: VALUE, isStale: false });
});

test("what an older key or none wrote opens, and is stale", () => {
  const old = keyOf("aesgcm", "old");
  const encryption = forSecrets(keyOf("aescbc", "new"), old);
  expect(encryption.open(SECRET, forSecrets(old).seal(SECRET, VALUE))).toEqual({ value: VALUE, isStale: true });
  expect(encryption.open(SECRET, VALUE)).toEqual({ value: VALUE, isStale: true });
  expect(encryption.open("/registry/pods/default/a", VALUE).isStale).toBe(false);
});

test("a missing key, a wrong one and a value moved to another name are told apart from data", () => {
  const encryption = forSecrets(keyOf("aesgcm", "one"));
  const sealed = encryption.seal(SECRET, VALUE);
  expect(() => forSecrets({ type: "identity" }).open(SECRET, sealed)).toThrow(/key "one", which is not configured/);
  expect(() => forSecrets(keyOf("aesgcm", "one")).open(SECRET, sealed)).toThrow(/does not open it/);
  expect(() => encryption.open(`${SECRET}b`, sealed)).toThrow(/does not open it/);
});

test.each([
  ["nodes", "/registry/minions/a", true],
  ["services", "/registry/services/endpoints/default/a", false],
  ["*.", "/registry/events/default/a", true],
  ["*.", "/registry/deployments/default/a", false],
  ["*.apps", "/registry/deployments/default/a", true],
  ["widgets.example.com", "/registry/example.com/widgets/a", true],
  ["*.*", "/registry/example.com/widgets/a", true],
  ["*.*", "/proa/own", false],
])("%s covers %s: %s", (name, key, isCovered) => {
  const encryption = new Encryption([{ resources: [name], providers: [keyOf("aescbc", "one")] }]);
  expect(isSealed(encryption.seal(key, VALUE))).toBe(isCovered);
});

test("a file reads back as it was written, and YAML from Windows like any other", async () => {
  const rules = [{ resources: ["secrets"], providers: [keyOf("aescbc", "one"), { type: "identity" }] }];
  expect(await read(renderEncryptionConfiguration(rules))).toEqual(rules);
  const lines = [
    "\ufeff---",
    "apiVersion: apiserver.config.k8s.io/v1 # a comment",
    "kind: EncryptionConfiguration",
    "resources:",
    "- resources: [secrets]",
    `  providers: [{aescbc: {keys: [{name: one, secret: "${rules[0].providers[0].secret.toString("base64")}"}]}}, {identity: {}}]`,
    "---",
  ];
  expect(await read(lines.join("\r\n"))).toEqual(rules);
});

test.each([
  [{ resources: ["secrets"], providers: [{ kms: {} }] }, /providers\[0\]\.kms is not supported/],
  [{ resources: ["Secrets"], providers: [{ identity: {} }] }, /cannot hold "Secrets"/],
  [{ resources: ["secrets"], providers: [{}] }, /must be one of/],
  [{ resources: ["secrets"] }, /providers is required/],
  [{ resources: ["secrets"], providers: [{ aescbc: { keys: [{ name: "a", secret: "c2hvcnQ=" }] } }] }, /16, 24 or 32/],
])("%j is refused with its place, and no key in the message", async (rule, message) => {
  const document = { apiVersion: "apiserver.config.k8s.io/v1", kind: "EncryptionConfiguration", resources: [rule] };
  const error = await read(JSON.stringify(document)).catch((it) => it);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("c2hvcnQ");
});
