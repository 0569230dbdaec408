import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readWebhookKubeconfig } from "../client/http/kubeconfig.ts";
import { readDocument } from "./document.ts";
import { readSettingsFile } from "./settings-file.ts";

const directory = mkdtempSync(join(tmpdir(), "proa-document-"));
afterAll(() => rmSync(directory, { recursive: true }));

function saved(text) {
  writeFileSync(join(directory, "file"), text);
  return join(directory, "file");
}

const KIND = { kind: "Rules", apiVersions: ["v1"], shape: { rules: ["string"] } };
const read = (path) => readDocument({ path, flag: "--rules" }, KIND, (it) => it);
const readSettings = (path) => readSettingsFile(path, { flag: "--config", mayBeAbsent: false, example: "a: b" });

test.each([
  ["```yaml\nkind: Rules\napiVersion: v1\n```\n", "remove the lines of ```"],
  ["kind:\u00a0Rules\napiVersion: v1\n", "there is a no-break space here"],
])("each reader names the slip in %j", async (text, advice) => {
  for (const reader of [read, readSettings, readWebhookKubeconfig]) {
    await expect(reader(saved(text))).rejects.toThrow(advice);
  }
});

test("a repeated key is refused in JSON as in YAML", async () => {
  const json = '{"kind": "Rules", "apiVersion": "v1", "rules": ["a"], "rules": ["b"]}';
  await expect(read(saved(json))).rejects.toThrow('it has a duplicate field "rules"');
  await expect(read(saved(`# YAML\n${json}`))).rejects.toThrow("already set in map");
});

test("a kubeconfig's token of digits is not dropped", async () => {
  const config = (token) => `
    current-context: a
    contexts: [{name: a, context: {cluster: a, user: a}}]
    clusters: [{name: a, cluster: {server: "https://hook.example"}}]
    users: [{name: a, user: {token: ${token}}}]`;
  await expect(readWebhookKubeconfig(saved(config("1234")))).rejects.toThrow('"token" must be text');
  expect(await readWebhookKubeconfig(saved(config('"1234"')))).toMatchObject({ token: "1234" });
});
