import { expect, test } from "vitest";
import { parseImageReference } from "../../runtime/image-reference.ts";
import { credentialsFor } from "./credentials.ts";

const secretOf = (text) => ({
  metadata: { name: "s" },
  type: "kubernetes.io/dockerconfigjson",
  data: { ".dockerconfigjson": btoa(text) },
});

test.each([
  ["nginx", ["https://index.docker.io/v1/"]],
  ["r.test/team/app", ["r.test/team", "r.test"]],
  ["r.test:5000/app", ["r.test:5000"]],
  ["eu.r.test/app", ["*.r.test"]],
  ["a.eu.r.test/app", []],
  ["r.test.example/app", []],
])("%s is pulled with the logins for %j", (image, keys) => {
  const all = ["https://index.docker.io/v1/", "r.test", "r.test/team", "r.test:5000", "*.r.test"];
  const auths = Object.fromEntries(all.map((key) => [key, { auth: btoa(`user:${key}`) }]));
  const found = credentialsFor(parseImageReference(image), [secretOf(JSON.stringify({ auths }))]);
  expect(found).toEqual(keys.map((password) => ({ username: "user", password })));
});

test("a broken secret is named, and not quoted", () => {
  expect(() => credentialsFor(parseImageReference("a"), [secretOf("hunter2")])).toThrow(
    /^the pull secret "s" is not valid JSON$/,
  );
});
