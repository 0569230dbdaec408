import { expect } from "vitest";
import { SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container, webContainer } from "../support/containers.ts";
import { asker, createService, entrancesOf, untilMet, WEB } from "./peers.ts";
import { addressTypeOf, resolverOf } from "./resolver.ts";

const startServer = (t) => t.startPod("server", { containers: [webContainer()] }, { labels: WEB });

conforms("818951 5e754a 65f9b2", "a Service answers at each entrance, also if it was an ExternalName", async (t) => {
  await Promise.all([startServer(t), t.startPod("client", { containers: [container("main")] })]);
  const services = [await createService(t, "born", { type: "NodePort" })];
  for (const type of ["ClusterIP", "NodePort"]) {
    const name = type.toLowerCase();
    const alias = await createService(t, name, {
      type: "ExternalName",
      externalName: "example.test",
      ports: undefined,
    });
    expect(alias.spec.clusterIP).toBeUndefined();
    const changes = { type, externalName: undefined, ports: [{ name: "http", port: 80, protocol: "TCP" }] };
    services.push(await t.update(SERVICES, name, ({ spec }) => Object.assign(spec, changes)));
  }
  expect(services.map(({ spec }) => spec.ports[0].nodePort > 0)).toEqual([true, false, true]);
  for (const service of services) await untilMet(t, "client", await entrancesOf(t, service), ["server"]);
});

conforms("57646c d5619a", "a Service that becomes an ExternalName gives up its address and node port", async (t) => {
  await Promise.all([startServer(t), t.startPod("client", { containers: [asker()] })]);
  const { clusterIP } = (await createService(t, "target")).spec;
  const { until, domain } = await resolverOf(t, "client");
  const externalName = `target.${t.namespace}.svc.${domain}`;
  const before = [await createService(t, "inside"), await createService(t, "outside", { type: "NodePort" })];
  for (const service of before) await untilMet(t, "client", await entrancesOf(t, service), ["server"]);

  for (const { metadata } of before) {
    const { spec } = await t.update(SERVICES, metadata.name, ({ spec }) =>
      Object.assign(spec, { type: "ExternalName", externalName, clusterIP: undefined }),
    );
    expect([spec.clusterIP, spec.clusterIPs, spec.ports[0].nodePort]).toEqual([undefined, undefined, undefined]);
  }
  const [{ nodePort }] = before[1].spec.ports;
  // Another test's Service may have drawn the port in the meantime, which shows as well that it was free.
  await createService(t, "heir", { type: "NodePort", ports: [{ port: 80, nodePort }] }).catch(async (error) => {
    const ports = (await t.client.list(SERVICES)).items.flatMap(({ spec }) => spec.ports ?? []);
    expect(
      ports.map((port) => port.nodePort),
      error.message,
    ).toContain(nodePort);
  });

  const [type, records] = [addressTypeOf(clusterIP), [externalName, clusterIP]];
  await until({ [`${type} inside`]: records, [`${type} outside`]: records });
  await untilMet(t, "client", ["inside", "outside"], ["server"]);
});
