import { expect } from "vitest";
import { SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { ask, asker, createService, WEB } from "./peers.ts";
import { addressTypeOf, resolverOf, reverseNameOf } from "./resolver.ts";

const apiServiceOf = (t) => t.client.get(SERVICES, { namespace: "default", name: "kubernetes" });

conforms("aba4f2 e946be", "the API's Service resolves, by the cluster's DNS settings or a pod's own", async (t) => {
  const { clusterIP } = (await apiServiceOf(t)).spec;
  const type = addressTypeOf(clusterIP);
  await t.startPod("usual", { containers: [asker()] });
  const { until, domain, servers } = await resolverOf(t, "usual");
  const names = [`kubernetes.default.svc.${domain}.`, "kubernetes.default.svc", "kubernetes.default"];
  await until(Object.fromEntries(names.map((name) => [`${type} ${name}`, [clusterIP]])));

  // The second server is only listed, never asked.
  const dnsConfig = { nameservers: [servers[0], "198.51.100.53"], searches: [`default.svc.${domain}`, "own.test"] };
  await t.startPod("own", { dnsPolicy: "None", dnsConfig, containers: [asker()] });
  const own = await resolverOf(t, "own");
  expect(own).toMatchObject({ servers: dnsConfig.nameservers, search: dnsConfig.searches });
  await own.until({ [`${type} kubernetes`]: [clusterIP] });
});

conforms("9147a6 b18904 ad57f9", "a pod with a hostname and a subdomain is in its hosts file and in DNS", async (t) => {
  await createService(t, "peers", { clusterIP: "None" });
  const spec = { hostname: "first", subdomain: "peers", containers: [asker()] };
  const { podIP } = (await t.startPod("pod", spec, { labels: WEB })).status;
  const { until, domain } = await resolverOf(t, "pod");
  const subdomain = `peers.${t.namespace}.svc.${domain}`;

  const hosts = (await t.exec("pod", "cat /etc/hosts")).split("\n").map((line) => line.split(/\s+/));
  expect(hosts).toContainEqual([podIP, `first.${subdomain}`, "first"]);
  const lookups = ["first", `first.${subdomain}`].map((host) => ({ way: "lookup", host }));
  expect(await ask(t, "pod", lookups)).toEqual([podIP, podIP]);
  const type = addressTypeOf(podIP);
  await until({ [`${type} first.${subdomain}.`]: [podIP], [`${type} ${subdomain}.`]: [podIP] });
});

conforms("65df67 a100b1", "Services have address, SRV and PTR records, by full and partial names", async (t) => {
  await createService(t, "headless", { clusterIP: "None" });
  const { clusterIP } = (await createService(t, "plain")).spec;
  const { podIP } = (await t.startPod("pod", { containers: [asker()] }, { labels: WEB })).status;
  const { until, domain } = await resolverOf(t, "pod");
  const [type, zone, dashed] = [addressTypeOf(podIP), `${t.namespace}.svc.${domain}`, podIP.replace(/[.:]/g, "-")];

  const records = ["", `.${t.namespace}`, `.${t.namespace}.svc`, `.${zone}.`].flatMap((suffix) => [
    [`${type} headless${suffix}`, [podIP]],
    [`${type} plain${suffix}`, [clusterIP]],
    [`SRV _http._tcp.headless${suffix}`, [`${dashed}.headless.${zone}:80`]],
    [`SRV _http._tcp.plain${suffix}`, [`plain.${zone}:80`]],
  ]);
  await until({
    ...Object.fromEntries(records),
    [`${type} ${dashed}.headless.${zone}.`]: [podIP],
    [`PTR ${reverseNameOf(clusterIP)}`]: [`plain.${zone}`],
  });
});

conforms("e147f2", "an ExternalName is a CNAME that follows changes, until it gets a cluster IP", async (t) => {
  await t.create(SERVICES, "alias", { spec: { type: "ExternalName", externalName: "first.example.test" } });
  await t.startPod("pod", { containers: [asker()] });
  const { until, domain } = await resolverOf(t, "pod");
  const name = `alias.${t.namespace}.svc.${domain}.`;
  await until({ [`CNAME ${name}`]: ["first.example.test"] });

  await t.update(SERVICES, "alias", ({ spec }) => Object.assign(spec, { externalName: "second.example.test" }));
  await until({ [`CNAME ${name}`]: ["second.example.test"] });

  const { spec } = await t.update(SERVICES, "alias", ({ spec }) =>
    Object.assign(spec, { type: "ClusterIP", ports: [{ name: "http", port: 80 }] }),
  );
  await until({ [`${addressTypeOf(spec.clusterIP)} ${name}`]: [spec.clusterIP] });
});
