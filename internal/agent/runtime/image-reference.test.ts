import { expect, test } from "vitest";
import { parseImageReference } from "./image-reference.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;

test.each([
  ["nginx", { registry: "docker.io", path: "library/nginx", tagged: "nginx:latest", version: ":latest" }],
  [
    "localhost:5000/a/b__c",
    { registry: "localhost:5000", path: "a/b__c", tagged: "localhost:5000/a/b__c:latest", version: ":latest" },
  ],
  [`r.test/a@${DIGEST}`, { registry: "r.test", path: "a", tagged: `r.test/a@${DIGEST}`, version: `@${DIGEST}` }],
  ["team/app:V1.2", { registry: "docker.io", path: "team/app", tagged: "team/app:V1.2", version: ":V1.2" }],
  ...["", "Nginx", "nginx:", "a b", "r.test/", "a@sha256:1", "https://r.test/a"].map((text) => [text, undefined]),
])("the image name %j", (text, expected) => {
  expect(parseImageReference(text)).toEqual(expected);
});
