import { expect } from "vitest";
import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { ENDPOINTS, PODS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { hostAndPort } from "../../../internal/net/ip.ts";
import { namesOf, workloadOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container, templateOf, webContainer } from "../support/containers.ts";
import { lineOf, untilListed } from "./endpoint-lists.ts";
import { answerer, asker, createService, entrancesOf, podsMet, untilAnswers, untilMet, WEB } from "./peers.ts";

const startClient = (t) => t.startPod("client", { containers: [container("main")] });

conforms("16f0b7", "a Service's endpoints and traffic follow its pods as they come and go", async (t) => {
  const entrances = await entrancesOf(t, await createService(t, "web"));
  await untilListed(t, "web", []);
  const start = (name) => t.startPod(name, { containers: [webContainer()] }, { labels: WEB });
  const [one] = await Promise.all([start("one"), startClient(t)]);
  await untilListed(t, "web", [lineOf(one, 80)]);
  await untilMet(t, "client", entrances, ["one"]);

  const two = await start("two");
  await untilListed(t, "web", [lineOf(one, 80), lineOf(two, 80)]);
  await untilMet(t, "client", entrances, ["one", "two"]);

  await t.delete(PODS, "two");
  await untilListed(t, "web", [lineOf(one, 80)]);
  await untilMet(t, "client", entrances, ["one"]);
  await t.delete(PODS, "one");
  await untilListed(t, "web", []);
});

conforms("1674a1", "each port of a Service leads to the pods that have a port of that name", async (t) => {
  const ports = ["one", "two"].map((name, index) => ({ name, port: 80 + index, targetPort: name }));
  const { clusterIP } = (await createService(t, "web", { ports })).spec;
  await untilListed(t, "web", []);
  const start = (name, containerPort) => {
    const containers = [webContainer("main", containerPort, { ports: [{ name, containerPort }] })];
    return t.startPod(name, { containers }, { labels: WEB });
  };
  const [one] = await Promise.all([start("one", 100), startClient(t)]);
  await untilListed(t, "web", [lineOf(one, 100)]);
  const two = await start("two", 101);
  await untilListed(t, "web", [lineOf(one, 100), lineOf(two, 101)]);
  for (const { name, port } of ports)
    await untilMet(t, "client", [`web:${port}`, hostAndPort(clusterIP, port)], [name]);

  await t.delete(PODS, "one");
  await untilListed(t, "web", [lineOf(two, 101)]);
  await t.delete(PODS, "two");
  await untilListed(t, "web", []);
});

conforms("365836", "one port number serves TCP and UDP, and either alone once the other is taken away", async (t) => {
  const [tcp, udp] = ["TCP", "UDP"].map((protocol) => ({ name: protocol.toLowerCase(), protocol, port: 80 }));
  const { clusterIP: host } = (await createService(t, "web", { ports: [tcp, udp] })).spec;
  await Promise.all([
    t.startPod("server", { containers: [answerer()] }, { labels: WEB }),
    t.startPod("client", { containers: [asker()] }),
  ]);
  const questions = ["http", "udp"].map((way) => ({ way, host, port: 80 }));
  const failure = expect.stringMatching(/^!/);
  await untilAnswers(t, "client", questions, ["server", "server"]);
  await t.update(SERVICES, "web", ({ spec }) => Object.assign(spec, { ports: [tcp] }));
  await untilAnswers(t, "client", questions, ["server", failure]);
  await t.update(SERVICES, "web", ({ spec }) => Object.assign(spec, { ports: [udp] }));
  await untilAnswers(t, "client", questions, [failure, "server"]);
});

conforms(
  "04cb85 69d180 a03f15 3e523c",
  "affinity holds a client to one pod, and can be turned off and on",
  async (t) => {
    await t.create(DEPLOYMENTS, "web", workloadOf(3, { template: templateOf(WEB, { containers: [webContainer()] }) }));
    const entrances = [];
    for (const type of ["ClusterIP", "NodePort"]) {
      const service = await createService(t, type.toLowerCase(), { type, sessionAffinity: "ClientIP" });
      entrances.push(...(await entrancesOf(t, service)));
    }
    await startClient(t);
    await t.until(DEPLOYMENTS, "web", { status: { readyReplicas: 3 } });
    const pods = await t.list(PODS, "app=web");
    const services = ["clusterip", "nodeport"];
    for (const name of services)
      await untilListed(
        t,
        name,
        pods.map((pod) => lineOf(pod, 80)),
      );

    const untilHeld = () =>
      t.eventually(async () =>
        expect(await podsMet(t, "client", entrances, 15)).toEqual(
          entrances.map(() => [expect.toBeOneOf(namesOf(pods))]),
        ),
      );
    const set = async (sessionAffinity) => {
      for (const name of services)
        await t.update(SERVICES, name, ({ spec }) => Object.assign(spec, { sessionAffinity }));
    };
    await untilHeld();
    await set("None");
    await untilMet(t, "client", entrances, namesOf(pods));
    await set("ClientIP");
    await untilHeld();
  },
);

conforms("b9b654", "new Services get their endpoints: half within 20 s, and nine in ten within 50 s", async (t) => {
  const { podIP: ip } = (await t.startPod("pod", { containers: [container("main")] }, { labels: WEB })).status;
  const waitsMs = await Promise.all(
    Array.from({ length: 20 }, async (_, index) => {
      await createService(t, `web-${index}`);
      const startMs = performance.now();
      await t.until(ENDPOINTS, `web-${index}`, { subsets: [{ addresses: [{ ip }] }] });
      return performance.now() - startMs;
    }),
  );
  waitsMs.sort((a, b) => a - b);
  expect(waitsMs[9]).toBeLessThan(20_000);
  expect(waitsMs[17]).toBeLessThan(50_000);
});
