import { ENDPOINTS } from "../../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../internal/api/generated/discovery-v1.ts";
import {
  INGRESSES,
  IP_ADDRESSES,
  NETWORK_POLICIES,
  SERVICE_CIDRS,
} from "../../../internal/api/generated/networking-v1.ts";
import {
  annotated,
  create,
  crossed,
  inSpec,
  replacing,
  showStatuses,
  showTable,
  tryCreates,
  tryPatches,
} from "../support/variants.ts";

const ADDRESSES = [
  "10.0.0.1",
  "010.0.0.1",
  "127.0.0.1",
  "0.0.0.0",
  "169.254.0.1",
  "224.0.0.1",
  "239.0.0.1",
  "::",
  "::1",
  "fe80::1",
  "ff02::1",
  "2001:db8::1",
  "2001:DB8:0::1",
  "::ffff:10.0.0.1",
  "a",
  "a.b.",
];
const RANGES = [
  "10.60.0.0/16",
  "10.60.1.0/24",
  "10.60.0.1/16",
  "010.60.0.0/16",
  "10.60.0.0/016",
  "0.0.0.0/0",
  "10.60.0.0",
  "2001:db8::/64",
  "2001:DB8::/112",
  "2001:db8::1/64",
  "::ffff:10.60.0.0/112",
];
const backend = { service: { name: "web", port: { number: 80 } } };
const listOf = (length, toItem) => Array.from({ length }, (_, index) => toItem(index + 1));

export const scripts = {
  async "addresses of endpoints"(api) {
    const subsets = ADDRESSES.map((ip) => ({ subsets: [{ addresses: [{ ip }], notReadyAddresses: [{ ip }] }] }));
    await tryCreates(api, ENDPOINTS, {}, subsets);
    await tryCreates(
      api,
      ENDPOINTS,
      { metadata: { labels: { "endpoints.kubernetes.io/managed-by": "endpoint-controller" } } },
      subsets.slice(0, 2),
    );
    await tryPatches(api, await create(api, ENDPOINTS, "web", subsets[1]), [...subsets, annotated({ a: "b" })]);
    const endpoints = ADDRESSES.map((address) => [{ addresses: [address] }]);
    await tryCreates(api, ENDPOINT_SLICES, {}, crossed({ addressType: ["IPv4", "IPv6", "FQDN"], endpoints }));
    const path = await create(api, ENDPOINT_SLICES, "web", { addressType: "IPv4", endpoints: endpoints[1] });
    await tryPatches(api, path, [
      annotated({ a: "b" }),
      { metadata: { labels: { "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io" } } },
    ]);
  },

  async "the size of a slice"(api) {
    const addresses = ["10.0.0.1"];
    const hints = listOf(9, (index) => ({ name: `a${index}` }));
    const lists = [
      Array(1001).fill({ addresses }),
      [{ addresses: Array(101).fill(addresses[0]) }],
      [{ addresses, hints: { forZones: hints, forNodes: hints } }],
    ];
    await tryCreates(api, ENDPOINT_SLICES, { addressType: "IPv4" }, [
      ...lists.map((endpoints) => ({ endpoints })),
      { ports: listOf(101, (port) => ({ name: `a${port}`, port })) },
    ]);
  },

  async "rows of endpoints"(api) {
    for (const { ips, ports } of crossed({ ips: [0, 1, 2, 5], ports: [0, 1, 2, 5] })) {
      const name = `web-${ips}-${ports}`;
      const [addresses, portList] = [
        listOf(ips, (index) => `2001:db8::${index}`),
        listOf(ports, (port) => ({ name: `a${port}`, port })),
      ];
      const subset = {
        addresses: addresses.map((ip) => ({ ip })),
        notReadyAddresses: [{ ip: "10.0.0.1" }],
        ports: portList,
      };
      await showTable(api, await create(api, ENDPOINTS, name, { subsets: [subset, subset] }));
      await showTable(
        api,
        await create(api, ENDPOINT_SLICES, name, {
          addressType: "IPv6",
          endpoints: addresses.map((it) => ({ addresses: [it] })),
          ports: [...portList, {}],
        }),
      );
    }
  },

  async "an Ingress's hosts, paths and class"(api) {
    const hosts = ["*.a.b", "*", "a.*.b", "*a.b", "192.0.2.1", "010.0.0.1", "a.b.", "a:80", ""];
    const paths = crossed({
      path: ["", "a", "/a//b", "/a/./b", "/a/..", "/a%2Fb", "/a.*"],
      pathType: ["Exact", "Prefix", "ImplementationSpecific"],
      backend: [backend],
    });
    const changes = [
      ...hosts.map((host) => inSpec({ rules: [{ host }], tls: [{ hosts: [host] }] })),
      ...paths.map((path) => inSpec({ rules: [{ http: { paths: [path] } }] })),
      ...[undefined, "ours", "theirs"].map((ingressClassName) => ({
        ...annotated({ "kubernetes.io/ingress.class": "ours" }),
        spec: { ingressClassName },
      })),
    ];
    const ingress = inSpec({ defaultBackend: backend });
    await tryCreates(api, INGRESSES, ingress, changes);
    const path = await create(api, INGRESSES, "web", ingress);
    await tryPatches(api, path, changes);
    for (const names of ["a", "abc", "abcd", "a-bc", "abc-", "--abcd", "-"]) {
      await api.patch(
        path,
        "json",
        replacing(
          "/spec/rules",
          [...names].map((host) => (host === "-" ? {} : { host })),
        ),
      );
      await showTable(api, path, names);
    }
    await showStatuses(
      api,
      path,
      [[{ hostname: "b" }, { ip: "192.0.2.2" }, { hostname: "b" }], [{ ip: "010.0.0.1" }]].map((it) => ({
        loadBalancer: { ingress: it },
      })),
    );
  },

  async "ranges and addresses"(api) {
    await tryCreates(
      api,
      NETWORK_POLICIES,
      {},
      crossed({ cidr: RANGES, except: [undefined, ...RANGES.map((it) => [it])] }).map((ipBlock) =>
        inSpec({ egress: [{ to: [{ ipBlock }] }] }),
      ),
    );
    const lists = RANGES.flatMap((range) => [[range], [RANGES[0], range]]).map((cidrs) => inSpec({ cidrs }));
    await tryCreates(api, SERVICE_CIDRS, {}, lists);
    const path = await create(api, SERVICE_CIDRS, "more", lists[0]);
    await tryPatches(api, path, lists);
    await api.delete(path);
    await tryCreates(
      api,
      IP_ADDRESSES,
      inSpec({ parentRef: { resource: "gateways", name: "web" } }),
      ADDRESSES.map((name) => ({ metadata: { name } })),
    );
  },
};
