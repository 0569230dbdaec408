import { expect, test } from "vitest";
import { removalTimeMs } from "./controllers.ts";

const at = (type) => ({ type, status: "True", lastUpdateTime: "1970-01-01T02:00:00Z" });

test.each([
  ["with no verdict", {}, 24],
  ["that was denied", { conditions: [at("Denied")] }, 3],
  ["that failed", { conditions: [at("Approved"), at("Failed")] }, 3],
  ["that was issued", { conditions: [at("Approved")], certificate: "eA==" }, 3],
  ["that waits for its signer", { conditions: [at("Approved")] }, Infinity],
])("a request %s is removed at hour %3$d", (_, status, hour) => {
  expect(removalTimeMs({ metadata: { creationTimestamp: "1970-01-01T00:00:00Z" }, status }) / 3_600_000).toBe(hour);
});
