import { mkdtempDisposableSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readMount, readPortMapping, readSpec } from "./spec.ts";

const DEFAULTS = { name: "default", nodes: "1", timeout: "5m", wait: true };
const here = realpathSync(import.meta.dirname);

test.each([
  ["8080:80", { address: "127.0.0.1", port: 8080, nodePort: 80 }],
  ["0:30080/tcp", { address: "127.0.0.1", port: 0, nodePort: 30_080 }],
  ["0.0.0.0:443:443", { address: "0.0.0.0", port: 443, nodePort: 443 }],
  ["[::1]:1:2", { address: "::1", port: 1, nodePort: 2 }],
])("reads the port mapping %s", (text, mapping) => expect(readPortMapping(text)).toEqual(mapping));

test.each([
  ["", { target: here, isReadOnly: false }],
  [":ro", { target: here, isReadOnly: true }],
  [":/my data/:rw", { target: "/my data", isReadOnly: false }],
  [":/a/../b:ro", { target: "/b", isReadOnly: true }],
])("reads a mount that ends in %j", (ending, mount) =>
  expect(readMount(here + ending)).toEqual({ source: here, ...mount }),
);

test.each([
  [{ name: "../a" }, /name cannot be "..\/a"/],
  [{ nodes: "0" }, /--nodes cannot be "0"/],
  [{ nodes: "33" }, /give 1 to 32/],
  [{ timeout: "soon" }, /--timeout cannot be/],
  [{ port: ["80"] }, /as in 8080:80/],
  [{ port: ["53:53/udp"] }, /no other protocol/],
  [{ port: ["80:70000"] }, /from 1 to 65535/],
  [{ port: ["localhost:80:80"] }, /as in 8080:80/],
  [{ mount: [".:relative"] }, /as in .\/data/],
  [{ mount: [".:/"] }, /leaves each node its own/],
  [{ mount: [".:/etc/proa/"] }, /its own \/etc\/proa\/config.yaml/],
  [{ mount: ["/no/such:/a"] }, /cannot mount \/no\/such/],
  [{ image: ["nginx:1"] }, /nginx:1 is not a file\n.*docker save/],
  [{ config: "/no/such.yaml" }, /cannot read the configuration/],
  [{ agentConfig: "a.yaml" }, /add --nodes 2/],
])("refuses %j", (flags, message) => expect(readSpec({ ...DEFAULTS, ...flags })).rejects.toThrow(message));

test("a configuration overrules the kubelet's defaults, but cannot move what the sandbox looks for", async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "proa-spec-"));
  const config = join(folder.path, "config.yaml");
  writeFileSync(config, "kubelet-arg: --eviction-hard=memory.available<1Gi\n");
  expect((await readSpec({ ...DEFAULTS, config })).configs.server.kubeletDefaults).toEqual([
    "image-gc-high-threshold=100",
  ]);
  writeFileSync(config, "data-dir: /data\n");
  await expect(readSpec({ ...DEFAULTS, config })).rejects.toThrow(/sets data-dir, which a sandbox chooses/);
});
