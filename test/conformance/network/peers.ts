import { expect } from "vitest";
import { SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { hostAndPort } from "../../../internal/net/ip.ts";
import { container, NODE, programContainer } from "../support/containers.ts";

export const WEB = { app: "web" };

/** A container that answers with its pod's name: HTTP on ports 80 and 81, and UDP on 80. */
export function answerer(rest = {}) {
  return programContainer("main", new URL("answer-program.ts", import.meta.url), [], rest);
}

/** A container for `ask`. It listens on no port, so any number can be on a host's network. */
export function asker() {
  const { command } = programContainer("main", new URL("ask-program.ts", import.meta.url));
  return container("main", "", { image: NODE, env: [{ name: "ASK", value: command[command.indexOf("--eval") + 1] }] });
}

/** The answers to questions such as `{ way: "udp", host, port }`, asked from a pod that runs `asker`. */
export async function ask(t, pod, questions) {
  return JSON.parse(await t.exec(pod, `node --input-type=module --eval "$ASK" -- '${JSON.stringify(questions)}'`));
}

export function untilAnswers(t, pod, questions, expected) {
  return t.eventually(async () => expect(await ask(t, pod, questions), JSON.stringify(questions)).toEqual(expected));
}

/** A Service on port 80 of the pods labelled `WEB`. */
export function createService(t, name, spec = {}) {
  return t.create(SERVICES, name, { spec: { selector: WEB, ports: [{ name: "http", port: 80 }], ...spec } });
}

export function addressOf(node) {
  return node.status.addresses.find(({ type }) => type === "InternalIP").address;
}

/** Every way to a Service's first port: its name, its cluster IP, and the node port at each node's addresses. */
export async function entrancesOf(t, { metadata, spec }) {
  const [{ port, nodePort }] = spec.ports;
  const nodeAddresses = (nodePort === undefined ? [] : await t.nodes())
    .flatMap(({ status }) => status.addresses)
    .filter(({ type, address }) => type.endsWith("IP") && address.includes(":") === spec.clusterIP.includes(":"));
  return [
    ...[metadata.name, spec.clusterIP].map((host) => hostAndPort(host, port)),
    ...nodeAddresses.map(({ address }) => hostAndPort(address, nodePort)),
  ];
}

/** For each entrance, the names of the pods that so many requests from a busybox container met. */
export async function podsMet(t, client, entrances, times = 1) {
  const requests = (entrance) =>
    `echo $(for i in $(seq ${times}); do timeout 3 wget -qO- 'http://${entrance}/' || { echo none; break; }; done)`;
  const lines = (await t.exec(client, entrances.map(requests).join("\n"))).trimEnd().split("\n");
  return lines.map((line) => [...new Set(line.split(" "))].sort());
}

/** Waits until each entrance leads to these pods, and to no other. */
export function untilMet(t, client, entrances, names) {
  // So many that a pod is seldom missed by chance.
  const times = 8 * names.length - 7;
  return t.eventually(async () =>
    expect(await podsMet(t, client, entrances, times), entrances.join(" ")).toEqual(entrances.map(() => names)),
  );
}
