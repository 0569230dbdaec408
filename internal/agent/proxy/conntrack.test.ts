import { expect, test } from "vitest";
import { staleFlows } from "./conntrack.ts";

const old = new Map([["10.43.0.9:53", []]]);
const current = new Map([
  ["10.43.0.5:53", ["10.42.0.2:53"]],
  [":30053", ["10.42.0.2:53"]],
]);

test.each([
  ["to a live endpoint", "10.43.0.5:53", "10.42.0.2:53", false],
  ["to an endpoint that is gone", "10.43.0.5:53", "10.42.0.3:53", true],
  ["from before the Service had rules", "10.43.0.5:53", "10.43.0.5:53", true],
  ["of a deleted Service", "10.43.0.9:53", "10.42.0.2:53", true],
  ["through a node port to an endpoint that is gone", "192.0.2.11:30053", "10.42.0.3:53", true],
  ["to that port of another host", "192.0.2.12:30053", "192.0.2.12:30053", false],
  ["that someone else translated", "192.0.2.11:53", "172.17.0.2:53", false],
])("a flow %s", (_, asked, answering, isStale) => {
  const [[destination, port], [answerer, answerPort]] = [asked.split(":"), answering.split(":")];
  const line = (source) =>
    `udp      17 29 src=10.42.0.7 dst=${destination} sport=${source} dport=${port} [UNREPLIED] ` +
    `src=${answerer} dst=10.42.0.7 sport=${answerPort} dport=${source} mark=0 use=1\n`;
  expect(staleFlows(line(4000) + line(4001), { old, current, hostAddresses: ["192.0.2.11"] })).toEqual(
    isStale ? [{ destination, port, answerer, answerPort }] : [],
  );
});
