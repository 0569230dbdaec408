import { expect, test } from "vitest";
import { NO_SETTINGS, readDnsSettings } from "./settings.ts";

const read = (data, last = NO_SETTINGS) =>
  readDnsSettings(data, last, { clusterDns: "10.43.0.10", clusterDomain: "cluster.local" });

test("hosts are read as in /etc/hosts, whatever the line ends", async () => {
  const hosts = "\ufeff# at home\r\n192.0.2.50\tNAS.home. nas # the box\r\n\r\nFD00::50 nas.home\n";
  const { settings, problems } = await read({ hosts });
  expect(problems).toEqual([]);
  expect(Object.fromEntries(settings.hosts)).toEqual({ "nas.home": ["192.0.2.50", "fd00::50"], nas: ["192.0.2.50"] });
  expect(settings.hostsAt.get("192.0.2.50")).toEqual(["nas.home"]);
});

test.each([
  '{"corp.example": ["192.0.2.1", "[fd00::1]:5353"]}',
  "# ours\r\nCorp.Example.:\r\n- 192.0.2.1:53\r\n- '[fd00::1]:5353'\r\n",
])("stub zones are read from %j", async (stubDomains) => {
  const { settings, problems } = await read({ stubDomains, upstreamNameservers: "" });
  const servers = [
    { address: "192.0.2.1", port: 53 },
    { address: "fd00::1", port: 5353 },
  ];
  expect([problems, [...settings.stubZones]]).toEqual([[], [["corp.example", servers]]]);
});

test.each([
  [{ hosts: "192.0.2.1 a\nnas.home 192.0.2.50" }, /^hosts, line 2: give an IP address/],
  [{ hosts: "192.0.2.1 *.apps" }, /no wildcard/],
  [{ hosts: "192.0.2.1 a.default.svc.cluster.local" }, /cluster's domain/],
  [{ stubDomains: "[a]" }, /^stubDomains: give each zone its servers/],
  [{ stubDomains: "a: [dns.example]" }, /"dns.example" is no server/],
  [{ stubDomains: "a: [10.43.0.10]" }, /the cluster's own DNS/],
  [{ stubDomains: "{a" }, /^stubDomains: /],
  [{ Corefile: "" }, /"Corefile" is unknown/],
])("%j is reported, and the last zones stay", async (data, problem) => {
  const { settings: last } = await read({ stubDomains: "kept: 192.0.2.1" });
  const { settings, problems } = await read({ stubDomains: "kept: 192.0.2.1", ...data }, last);
  expect(problems).toEqual([expect.stringMatching(problem)]);
  expect(settings.stubZones).toEqual(last.stubZones);
});
