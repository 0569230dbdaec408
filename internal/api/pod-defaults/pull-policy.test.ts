import { expect, test } from "vitest";
import { defaultPullPolicy } from "./pull-policy.ts";

const digest = `sha256:${"a".repeat(64)}`;

test.each(["web", "web:latest", "localhost:5000/web", "[::1]:5000/team/web", "Host/web", `web:latest@${digest}`])(
  "%s may move, so it is always pulled",
  (image) => {
    expect(defaultPullPolicy(image)).toBe("Always");
  },
);

test.each(["web:1", "web:5000", `web@${digest}`, "a".repeat(64), "Web", "web:", "http://host/web", "a___b", ""])(
  "%j is pinned or no reference at all",
  (image) => {
    expect(defaultPullPolicy(image)).toBe("IfNotPresent");
  },
);
