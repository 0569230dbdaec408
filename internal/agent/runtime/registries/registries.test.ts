// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Go's replacements
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import { afterAll, expect, test } from "vitest";
import { endpointsOf, loginsOf, renderHostsFile } from "./endpoints.ts";
import { readRegistries } from "./registries-file.ts";
import { compileRewrite } from "./rewrite.ts";

const folder = mkdtempSync(join(tmpdir(), "proa-registries-"));
afterAll(() => rmSync(folder, { recursive: true }));
const FILE = join(folder, "registries.yaml");

function read(text) {
  writeFileSync(FILE, text);
  return readRegistries(FILE);
}
const urlsOf = (settings, registry) => endpointsOf(settings, registry).map(({ url }) => url);
const HUB = "https://registry-1.docker.io/v2";

test.each([
  ["", [HUB]],
  ["mirrors:\nconfigs:", [HUB]],
  ["mirrors: {docker.io: }", [HUB]],
  ["\uFEFF---\r\n# ours\r\nmirrors:\r\n  docker.io:\r\n    endpoint: m.test\r\n---\r\n", ["https://m.test/v2", HUB]],
  ["mirrors: {index.docker.io: {endpoint: [m.test, 'https://m.test/v2/', docker.io]}}", ["https://m.test/v2", HUB]],
  ["mirrors: {docker.io: {endpoint: ['localhost:5000']}}", ["http://localhost:5000/v2", HUB]],
  ["mirrors: {docker.io: {endpoint: ['HTTP://[::1]:80/api/docker/']}}", ["http://[::1]:80/api/docker", HUB]],
  ["mirrors: {'*': {endpoint: [any.test]}}", ["https://any.test/v2", HUB]],
  ["mirrors: {'*': {endpoint: [any.test]}, docker.io: }", [HUB]],
])("with %j, Docker Hub's images come from %j", async (text, urls) => {
  expect(urlsOf(await read(text), "docker.io")).toEqual(urls);
});

test("only a registry with mirrors loses its own endpoint", async () => {
  const settings = {
    ...(await read("mirrors: {a.test: {endpoint: [m.test]}, b.test: }")),
    disableDefaultEndpoint: true,
  };
  expect(urlsOf(settings, "a.test")).toEqual(["https://m.test/v2"]);
  expect(urlsOf(settings, "b.test")).toEqual(["https://b.test/v2"]);
});

test("a login is text, and is kept under the host that is called", async () => {
  const text = `configs:
    docker.io: {auth: {username: 007, password: 1e3}}
    https://a.test:5000/: {auth: {auth: ${btoa("me:a:b")}}}
    b.test: {auth: {identity_token: t}}`;
  expect(Object.fromEntries(loginsOf(await read(text)))).toEqual({
    "registry-1.docker.io": { username: "007", password: "1e3" },
    "a.test:5000": { username: "me", password: "a:b" },
    "b.test": { identitytoken: "t" },
  });
});

test("the TLS settings of * hold for each host without an entry", async () => {
  const text =
    "mirrors: {'*': {endpoint: [m.test/p]}}\nconfigs: {docker.io: , '*': {tls: {insecure_skip_verify: yes}}}";
  const capabilities = ["pull", "resolve"];
  expect(parse(renderHostsFile(endpointsOf(await read(text), "docker.io")))).toEqual({
    host: { "https://m.test/p": { capabilities, override_path: true, skip_verify: true } },
    server: HUB,
    capabilities,
  });
});

test.each([
  ["mirror: {}", "mirror is unknown"],
  ["mirrors: [a.test]", "mirrors has no keys"],
  ["mirrors: {a.test: {endpoints: []}}", 'mirrors."a.test".endpoints is unknown'],
  ["mirrors: {a.test/team: }", 'mirrors."a.test/team" is not a registry'],
  ["mirrors: {..: }", 'mirrors.".." is not a registry'],
  ["mirrors: {docker.io: , index.docker.io: }", "repeats docker.io"],
  ["mirrors: {a.test: {endpoint: ['https://me:hunter2@m.test']}}", "endpoint.0 is not a registry's address"],
  ["mirrors: {a.test: {endpoint: ['m.test:99999']}}", "endpoint.0 is not a registry's address"],
  ["mirrors: {a.test: {endpoint: ['ftp://m.test']}}", "endpoint.0 is not a registry's address"],
  ["mirrors: {a.test: {rewrite: {a: b}}}", "applies to no endpoint"],
  ["mirrors: {a.test: {endpoint: [m], rewrite: {'(': b}}}", "is no rewrite"],
  ["mirrors: {a.test: {endpoint: [m], rewrite: {'(.*)': $1x}}}", 'has no group "1x"'],
  ["configs: {a.test: {username: me}}", "username is unknown"],
  ["configs: {a.test: {auth: {password: hunter2}}}", "has a password and no username"],
  ["configs: {a.test: {auth: {username: me, password: [hunter2]}}}", "password is not one value"],
  ["configs: {a.test: {auth: {auth: hunter2}}}", "is no login"],
  ["configs: {'*': {auth: {username: me, password: hunter2}}}", "any registry that a pod names"],
  ["configs: {a.test: {tls: {ca_file: absent.crt}}}", "ca_file cannot be read"],
  ["configs: {a.test: {tls: {ca_file: registries.yaml}}}", "ca_file holds no certificate"],
  ["configs: {a.test: {tls: {cert_file: registries.yaml}}} # CERTIFICATE-----", "only one of cert_file and key_file"],
  ["configs: {a.test: {tls: {insecure_skip_verify: maybe}}}", "is not a switch"],
  ["configs:\n  a.test:\n    auth:\n      password: hunter2\n     username: me", "is not valid YAML"],
])("%j is refused, and no password is quoted", async (text, problem) => {
  const { message } = await read(text).catch((error) => error);
  expect(message).toContain(FILE);
  expect(message).toMatch(/line \d/);
  expect(message).toContain(problem);
  expect(message).not.toContain("hunter2");
});

test.each([
  ["# ours\n\nmirror:\n  a.test:", 3],
  ["mirrors:\r\n  a.test:\r\n    endpoint:\r\n      - m.test\r\n      - ftp://m.test\r\n  b.test:", 5],
  ["mirrors:\n  a.test:\n    endpoint: [\nm.test,\n'a b']", 5],
  ["configs:\n  a.test:\n    auth: {username: me}\n  'b.test':\n    auth:\n      user: me", 6],
  ["mirrors:\n  a.test:\n---\nmirrors:\n  b.test:\n  a.test:", 6],
  ["mirrors:\n  a.test:\n  b.test:\n  a.test:", 4],
  ["mirrors:\n  a.test: &same {endpoint: m.test}\nconfigs:\n  b.test: *same", 4],
])("the fault in %j is on line %i", async (text, line) => {
  await expect(read(text)).rejects.toThrow(new RegExp(`line ${line}\\b`));
});

test("a file that was named must exist", async () => {
  await expect(readRegistries(join(folder, "absent"))).rejects.toThrow("--private-registry");
});

test.each([
  ["^library/(.*)", "hub/$1", "hub/nginx"],
  ["(.*)", "hub/$1", "hub/library/nginx"],
  ["^(?P<team>\\w+)/(\\w+)$", "${2}_of_$team", "nginx_of_library"],
  ["n", "m", "library/mgimx"],
  ["^", "hub/", "hub/library/nginx"],
  ["^(x)?library", "a$1", "a/nginx"],
  ["^nginx", "x", undefined],
])("the rewrite %s to %s gives %s", (pattern, replacement, rewritten) => {
  expect(compileRewrite(pattern, replacement)("library/nginx")).toBe(rewritten);
});
