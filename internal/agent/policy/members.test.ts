import { expect, test } from "vitest";
import { Members } from "./members.ts";

const pod = (name, ip, { phase = "Running", made = "1" } = {}) => ({
  metadata: { namespace: "ns", name, uid: name, labels: { name }, creationTimestamp: made },
  spec: { nodeName: "here", containers: [] },
  status: { phase, podIPs: ip && [{ ip }] },
});
const holders = (members, pods) =>
  Object.fromEntries(members.list(pods).flatMap((it) => it.addresses.map((ip) => [ip, it.labels.name])));

test("an address that is used again is the new pod's at once, whatever the old one's status says", () => {
  const members = new Members("here");
  members.claim(pod("new"), ["10.42.0.2"], 0);
  expect(holders(members, [pod("old", "10.42.0.2")])).toEqual({ "10.42.0.2": "new" });
});

test("of pods that show one address, the later has it, and one that has ended has none", () => {
  const pods = [
    pod("old", "10.42.1.2"),
    pod("new", "10.42.1.2", { made: "2" }),
    pod("done", "10.42.1.3", { phase: "Succeeded" }),
  ];
  expect(holders(new Members("here"), pods)).toEqual({ "10.42.1.2": "new" });
});

test("a claim lasts for as long as the server shows the pod elsewhere, and ends with the pod", () => {
  const members = new Members("here");
  const recorded = pod("a", "10.42.0.9");
  members.claim(recorded, ["10.42.0.2"], 0);
  members.prune(600_000, () => recorded);
  expect(holders(members, [recorded])).toEqual({ "10.42.0.2": "a" });
  members.prune(600_000, () => undefined);
  expect(holders(members, [])).toEqual({});
});
