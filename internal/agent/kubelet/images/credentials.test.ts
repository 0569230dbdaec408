import { expect, test } from "vitest";
import { parseImageReference } from "../../runtime/image-reference.ts";
import { credentialsFor } from "./credentials.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;
const secretOf = (text) => ({
  metadata: { name: "s" },
  type: "kubernetes.io/dockerconfigjson",
  data: { ".dockerconfigjson": btoa(text) },
});

test.each([
  ["nginx", { registry: "docker.io", path: "library/nginx", tagged: "nginx:latest" }],
  ["localhost:5000/a/b__c", { registry: "localhost:5000", path: "a/b__c", tagged: "localhost:5000/a/b__c:latest" }],
  [`r.test/a@${DIGEST}`, { registry: "r.test", path: "a", tagged: `r.test/a@${DIGEST}` }],
  ["team/app:V1.2", { registry: "docker.io", path: "team/app", tagged: "team/app:V1.2" }],
  ...["", "Nginx", "nginx:", "a b", "r.test/", "a@sha256:1", "https://r.test/a"].map((text) => [text, undefined]),
])("the image name %j", (text, expected) => {
  expect(parseImageReference(text)).toEqual(expected);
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
