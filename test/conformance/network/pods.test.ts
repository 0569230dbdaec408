import { randomInt } from "node:crypto";
import { conforms } from "../support/conforms.ts";
import { addressOf, answerer, asker, untilAnswers } from "./peers.ts";

conforms("276958 773062 e8e43c a9ce04", "a pod and a node reach pods on every node, by HTTP and UDP", async (t) => {
  const nodeNames = (await t.nodes()).map(({ metadata }) => metadata.name);
  const [, , ...servers] = await Promise.all([
    t.startPod("from-pod", { containers: [asker()] }),
    t.startPod("from-node", { hostNetwork: true, containers: [asker()] }),
    ...nodeNames.map((nodeName, index) => t.startPod(`server-${index}`, { nodeName, containers: [answerer()] })),
  ]);
  const names = servers.map(({ metadata }) => metadata.name);
  const questions = ["http", "udp"].flatMap((way) =>
    servers.map(({ status }) => ({ way, host: status.podIP, port: 80 })),
  );
  for (const client of ["from-pod", "from-node"]) await untilAnswers(t, client, questions, [...names, ...names]);
});

conforms("c4ab34", "pods on one node share a host port if their address or protocol differs", async (t) => {
  const node = (await t.nodes()).at(-1);
  const address = addressOf(node);
  // Below the node ports and the ephemeral ones.
  const port = randomInt(21_000, 29_000);
  const claims = [
    { name: "loopback", way: "http", protocol: "TCP", host: address.includes(":") ? "::1" : "127.0.0.1" },
    { name: "stream", way: "http", protocol: "TCP", host: address },
    { name: "datagram", way: "udp", protocol: "UDP", host: address },
  ];
  // Not by nodeName, so that the scheduler judges the ports too.
  const nodeSelector = { "kubernetes.io/hostname": node.metadata.labels["kubernetes.io/hostname"] };
  await Promise.all([
    t.startPod("client", { nodeSelector, hostNetwork: true, containers: [asker()] }),
    ...claims.map(({ name, protocol, host }) => {
      const ports = [{ containerPort: 80, hostPort: port, hostIP: host, protocol }];
      return t.startPod(name, { nodeSelector, containers: [answerer({ ports })] });
    }),
  ]);
  const questions = claims.map(({ way, host }) => ({ way, host, port, localAddress: address }));
  await untilAnswers(t, "client", questions, ["loopback", "stream", "datagram"]);
});
