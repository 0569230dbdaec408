import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, proaPath, startProa } from "../support/index.ts";

let network;
beforeAll(async () => {
  network = await openNetwork();
});
afterAll(() => network?.[Symbol.asyncDispose]());

/** Runs a command that must fail, and returns all that it printed from its error on. */
async function refusalOf(host, program, args) {
  const { exitCode, stdout, stderr } = await host.run(program, args, { allowFailure: true });
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(stderr.match(/^error: /gm)).toHaveLength(1);
  return stderr.slice(stderr.search(/^error: /m));
}

test("a command that works warns of nothing, so V8 has taken the built-in code cache", async () => {
  const { stdout, stderr } = await (await network.addHost()).run(proaPath(), ["--version"]);
  expect([stdout, stderr]).toEqual([expect.stringMatching(/^proa version v1\.34\./), ""]);
});

test("a missing containerd", async () => {
  const host = await network.addHost({ hide: ["containerd"] });
  expect(await refusalOf(host, proaPath(), ["server"])).toMatch(/^error: .*containerd.*\n {2}fix: .*install.*\n$/);
});

test("a data directory that cannot be written", async () => {
  const host = await network.addHost();
  const refusal = await refusalOf(host, proaPath(), ["server", "--disable-agent", "--data-dir=/sys/proa"]);
  expect(refusal).toMatch(/^error: .*\/sys\/proa.*\n {2}fix: .*--data-dir.*\n$/);
  await host.writeFile("/var/lib/a-file", "");
  expect(await refusalOf(host, proaPath(), ["server", "--data-dir=/var/lib/a-file"])).toMatch(
    /a-file.*\n {2}fix: .*\n$/,
  );
});

test("a mistyped flag, command or value", async () => {
  const host = await network.addHost();
  const refuse = (...args) => refusalOf(host, proaPath(), args);
  expect(await refuse("server", "--data-dri", "/x")).toMatch(
    /unknown option '--data-dri'\n\(Did you mean --data-dir\?\)/,
  );
  expect(await refuse("sever")).toMatch(/unknown command 'sever'\n\(Did you mean server\?\)/);
  expect(await refuse("server", "--https-listen-port=x")).toMatch(
    /^error: --https-listen-port cannot be "x"\n {2}fix: /,
  );
});

test("a mistyped key in the configuration file", async () => {
  const host = await network.addHost();
  await host.writeFile("/etc/proa/config.yaml", "disable-agnet: true\n");
  expect(await refusalOf(host, proaPath(), ["server"])).toMatch(/config.yaml has the key "disable-agnet".*\n {2}fix: /);
});

test("a port or a data directory in use, and a malformed manifest, beside a proa that runs on", async () => {
  const host = await network.addHost();
  const proa = await startProa(host, { flags: ["--disable-agent"] });
  const kubeconfig = await host.readFile(proa.kubeconfigPath);
  const second = (...flags) => refusalOf(host, proaPath(), ["server", "--disable-agent", ...flags]);
  expect(await second("--https-listen-port=7443")).toMatch(/^error: .*\/var\/lib\/proa.*\n {2}fix: .*\n$/);
  expect(await second("--data-dir=/var/lib/other")).toMatch(
    /^error: .*6443.* in use\n {2}fix: .*--https-listen-port.*\n$/,
  );
  expect(await host.readFile(proa.kubeconfigPath)).toBe(kubeconfig);

  const head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n";
  const apply = (text) => proa.kubectl(["apply", "-f", "-"], { stdin: head + text });
  await expect(apply("spec: {replica: 3}")).rejects.toThrow(/unknown field "spec.replica"/);
  await expect(apply("spec: {replicas: three}")).rejects.toThrow(/spec.replicas must be .*, not the string "three"/);
  await expect(apply("spec: {replicas: 3}")).rejects.toThrow(/spec.selector: Required value/);
  expect(await proa.kubectl(["get", "deployments", "-o", "name"])).toBe("");
});
