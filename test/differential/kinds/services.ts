import { ENDPOINTS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { IP_ADDRESSES } from "../../../internal/api/generated/networking-v1.ts";
import { labels } from "../seeds/parts/common.ts";
import {
  annotated,
  create,
  crossed,
  inSpec,
  merged,
  showStatuses,
  showTable,
  tryCreates,
  tryPatches,
  trySelectors,
} from "../support/variants.ts";

const ports = [{ name: "http", port: 80 }];
const service = inSpec({ ports });
const SHAPES = {
  internal: { ports },
  headless: { ports, clusterIP: "None", selector: labels },
  external: { ports, externalIPs: ["192.0.2.1"], externalTrafficPolicy: "Local" },
  exposed: { type: "NodePort", ports },
  balanced: { type: "LoadBalancer", ports, externalTrafficPolicy: "Local", loadBalancerClass: "example.com/ours" },
  direct: { type: "LoadBalancer", ports, allocateLoadBalancerNodePorts: false },
  alias: { type: "ExternalName", externalName: "example.com", ports },
};

/** A dry run shows made-up values, so these go through. */
async function createAndDelete(api, spec, options?) {
  const { status } = await api.post(api.path(SERVICES), { metadata: { name: "brief" }, spec }, options);
  if (status === 201) await api.quiet.delete(api.path(SERVICES, "brief"));
}

/** Also run on a cluster with both families. */
export async function compareFamilies(api) {
  const mask = (outcome) => {
    outcome.body = JSON.parse(JSON.stringify(outcome.body).replaceAll(/fd00::[1-9a-f][0-9a-f]{2,}/g, "(address)"));
  };
  const families = {
    ipFamilyPolicy: [undefined, "SingleStack", "PreferDualStack", "RequireDualStack"],
    ipFamilies: [undefined, ["IPv4"], ["IPv6"], ["IPv4", "IPv6"], ["IPv6", "IPv4"]],
  };
  const addresses = [
    ["None"],
    ["10.43.0.30"],
    ["fd00::30"],
    ["10.43.0.30", "fd00::30"],
    ["10.43.0.30", "10.43.0.31"],
  ].map((clusterIPs) => ({ clusterIP: clusterIPs[0], clusterIPs }));
  for (const address of [{}, { clusterIP: "None", selector: labels }, ...addresses]) {
    for (const spec of crossed(families)) await createAndDelete(api, { ports, ...address, ...spec }, { mask });
  }
  const changes = crossed({ ...families, clusterIPs: [undefined, ["10.43.0.30"], ["10.43.0.30", "fd00::31"]] }).map(
    inSpec,
  );
  for (const start of crossed({
    clusterIP: ["10.43.0.30", "None"],
    ipFamilyPolicy: ["SingleStack", "PreferDualStack"],
    selector: [labels],
  })) {
    await api.post(api.path(SERVICES), { metadata: { name: "web" }, spec: { ports, ...start } }, { mask });
    await tryPatches(api, api.path(SERVICES, "web"), changes, { mask });
    await api.delete(api.path(SERVICES, "web"), undefined, { mask });
  }
}

export const scripts = {
  "IP families": compareFamilies,

  async "from each type to each other"(api) {
    for (const { from, to, isPatch } of crossed({
      from: Object.keys(SHAPES),
      to: Object.keys(SHAPES),
      isPatch: [false, true],
    })) {
      const path = await create(api.quiet, SERVICES, "web", inSpec(SHAPES[from]));
      await api.quiet.patch(`${path}/status`, "merge", {
        status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } },
      });
      const body = { metadata: { name: "web" }, spec: { type: "ClusterIP", ...SHAPES[to] } };
      const options = { label: `${from} to ${to}` };
      await (isPatch ? api.patch(path, "strategic", body, options) : api.put(path, body, options));
      await api.delete(path, undefined, options);
    }
  },

  async "a cluster IP has one holder"(api) {
    const message = /provided IP is already allocated|$/;
    const path = await create(api, SERVICES, "web", inSpec({ ports, clusterIP: "10.43.0.40" }));
    const address = api.path(IP_ADDRESSES, "10.43.0.40");
    await api.get(address, { mask: ({ body }) => delete body.metadata.managedFields });
    for (const clusterIP of [
      "10.43.0.40",
      "10.43.0.040",
      "10.43.0.041",
      "::ffff:10.43.0.42",
      "10.43.0.0",
      "10.43.0.1",
      "10.43.255.255",
      "10.44.0.1",
    ])
      await createAndDelete(api, { ports, clusterIP }, { message });
    await tryPatches(
      api,
      path,
      [
        { clusterIP: "10.43.0.41" },
        { clusterIP: "None" },
        { clusterIP: null },
        { clusterIPs: null },
        { clusterIP: "" },
      ].map(inSpec),
      { message: /may not change once set|$/ },
    );
    await create(api, ENDPOINTS, "web", {});
    await api.patch(path, "merge", inSpec(SHAPES.alias));
    await api.get(address);
    await api.patch(path, "merge", inSpec({ type: "ClusterIP", externalName: null, clusterIP: "10.43.0.40" }));
    await api.patch(path, "merge", { metadata: { finalizers: ["example.com/hold"] } });
    await api.delete(path);
    await createAndDelete(api, { ports, clusterIP: "10.43.0.40" });
    await api.patch(path, "merge", { metadata: { finalizers: null } });
    await api.get(api.path(ENDPOINTS, "web"));
    await createAndDelete(api, { ports, clusterIP: "10.43.0.40" });
  },

  async "a node port has one holder"(api) {
    const message = /provided port is (?:already allocated|not in the valid range.*)|$/;
    const first = { name: "a", port: 80, nodePort: 30010 };
    const path = await create(api, SERVICES, "web", inSpec({ type: "NodePort", ports: [first] }));
    for (const second of crossed({
      name: ["b"],
      port: [80, 81],
      protocol: ["TCP", "UDP"],
      nodePort: [undefined, 30010, 30011, 30012, 80],
    })) {
      await createAndDelete(api, { type: "NodePort", ports: [{ ...first, nodePort: 30011 }, second] }, { message });
      await api.patch(path, "merge", inSpec({ ports: [first, second] }), { message });
      await api.patch(path, "merge", inSpec({ ports: [{ ...first, nodePort: undefined }] }));
    }
    for (const healthCheckNodePort of [30010, 30011, 30012, 80]) {
      await createAndDelete(
        api,
        { ...SHAPES.balanced, ports: [{ ...first, nodePort: 30011 }], healthCheckNodePort },
        { message },
      );
      await api.patch(
        path,
        "merge",
        inSpec({ type: "LoadBalancer", externalTrafficPolicy: "Local", healthCheckNodePort }),
        { message },
      );
    }
    for (const spec of [
      { externalTrafficPolicy: "Cluster" },
      { allocateLoadBalancerNodePorts: false },
      { ports: [{ name: "a", port: 80 }] },
      { type: "ClusterIP" },
    ]) {
      await api.patch(path, "merge", inSpec(spec));
      for (const nodePort of [30010, 30011])
        await createAndDelete(api, { type: "NodePort", ports: [{ port: 80, nodePort }] });
    }
  },

  async "annotations and odd addresses"(api) {
    const changes = [
      ...["", " 10.0.0.0/8 , ::/0", "a", "10.0.0.1/8"].map((text) =>
        annotated({ "service.beta.kubernetes.io/load-balancer-source-ranges": text }),
      ),
      ...crossed({
        "service.kubernetes.io/topology-mode": [undefined, "Auto"],
        "service.kubernetes.io/topology-aware-hints": ["Auto", "Disabled"],
      }).map(annotated),
      ...["127.0.0.1", "0.0.0.0", "169.254.0.1", "224.0.0.1", "010.0.0.1", "2001:DB8::1"].map((ip) =>
        inSpec({ externalIPs: [ip], loadBalancerIP: ip }),
      ),
      ...[" 10.0.0.0/8 ", "10.0.0.1/8", "010.0.0.0/8", "2001:DB8::/64", "::ffff:10.0.0.0/104"].map((range) =>
        inSpec({ loadBalancerSourceRanges: [range] }),
      ),
      ...[
        { externalName: "example.com." },
        { sessionAffinity: "ClientIP" },
        { trafficDistribution: "PreferSameNode" },
        { ports: [{ port: 10250 }] },
      ].map(inSpec),
    ];
    for (const shape of ["internal", "headless", "direct", "alias"])
      await tryCreates(api, SERVICES, inSpec(SHAPES[shape]), changes);
  },

  async "rows and field selectors"(api) {
    const exposed = merged(
      service,
      inSpec({
        type: "LoadBalancer",
        clusterIP: "10.43.0.50",
        externalIPs: ["192.0.2.9"],
        ports: [{ port: 80, nodePort: 30020 }],
      }),
    );
    const ingresses = [
      [],
      [{ hostname: "b" }, { ip: "192.0.2.2" }, { ip: "192.0.2.2", hostname: "a" }, {}],
      [{ ip: "010.0.0.1" }],
      [{ hostname: "192.0.2.1" }],
    ];
    await showStatuses(
      api,
      await create(api, SERVICES, "web", exposed),
      ingresses.map((ingress) => ({ loadBalancer: { ingress } })),
    );
    for (const shape of ["headless", "external", "direct", "alias"])
      await showTable(api, await create(api, SERVICES, shape, inSpec(SHAPES[shape])));
    await trySelectors(api, SERVICES, [
      "spec.type=LoadBalancer",
      "spec.type!=ClusterIP",
      "spec.clusterIP=None",
      "spec.clusterIP=",
      "spec.clusterIP=10.43.0.50",
      "spec.externalName=a",
    ]);
  },
};
