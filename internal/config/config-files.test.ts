import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withConfigFiles } from "./config-files.ts";
import { SERVER_FLAGS } from "./server-flags.ts";

async function read(files, given = {}) {
  const folder = await mkdtemp(join(tmpdir(), "proa-config-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await mkdir(join(folder, "config.yaml.d"));
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  const { config: _, ...values } = await withConfigFiles(
    { config: [join(folder, "config.yaml")], ...given },
    SERVER_FLAGS,
  );
  return values;
}

test("drop-ins replace or append in order, and flags have the last word", async () => {
  const files = {
    "config.yaml": "node-name: a\ntls-san: [one]\nnode-label: [a=b]\ndebug: true\n",
    "config.yaml.d/20.yaml": "tls-san+: three\nnode-label: []\n",
    "config.yaml.d/10.yml": "tls-san+:\n  - two\nnode-name: b\n",
    "config.yaml.d/30.yaml.bak": "not: read",
  };
  expect(await read(files, { debug: ["false"], "node-name": [] })).toEqual({
    "node-name": ["b"],
    "tls-san": ["one", "two", "three"],
    "node-label": [],
    debug: ["false"],
  });
});

const TEXT = "\uFEFF# mode\r\n---\r\n---\r\nwrite-kubeconfig-mode: 0644 # all\r\nnode-name: no\r\nnode-ip:\r\n";

test.each([TEXT, Buffer.from(TEXT, "utf16le")])("a file from Windows reads like a clean one (%#)", async (content) => {
  expect(await read({ "config.yaml": content })).toEqual({
    "write-kubeconfig-mode": ["0644"],
    "node-name": ["no"],
    "node-ip": [],
  });
});

test.each([
  [{}, /cannot read the configuration in .*config.yaml/],
  [{ "config.yaml": "node-nmae: a" }, /has the key "node-nmae"/],
  [{ "config.yaml": "__proto__: a" }, /has the key "__proto__"/],
  [{ "config.yaml": "node-name: [a, b]" }, /value for node-name/],
  [{ "config.yaml": "node-label:\n  a: b" }, /value for node-label/],
  [{ "config.yaml": "node-name=a" }, /does not hold settings/],
  [{ "config.yaml": "debug: true\ndebug: false" }, /not valid YAML: duplicated/],
])("%j is refused", async (files, message) => {
  await expect(read(files)).rejects.toThrow(message);
});
