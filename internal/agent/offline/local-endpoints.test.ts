import { expect, test } from "vitest";
import { LocalEndpoints } from "./local-endpoints.ts";

const podOf = (uid, ip, ready = "True") => ({
  metadata: { uid },
  spec: {},
  status: { podIPs: [{ ip }], conditions: [{ type: "Ready", status: ready }] },
});

test("a Service follows its pod to a new address, and never leads to a stranger that has an old one", () => {
  const endpoints = ["moved", "left-out", "starting", "remote"].map((uid, index) => ({
    addresses: [`10.42.0.${index + 2}`],
    targetRef: { uid },
  }));
  const local = new LocalEndpoints();
  for (const pod of [
    podOf("moved", "10.42.0.9"),
    podOf("stranger", "10.42.0.3"),
    podOf("starting", "10.42.0.4", "False"),
  ]) {
    local.note(pod);
  }
  const corrected = local.correct({ metadata: {}, addressType: "IPv4", endpoints });
  expect(corrected.endpoints.map(({ addresses }) => addresses)).toEqual([["10.42.0.9"], ["10.42.0.5"]]);
});
