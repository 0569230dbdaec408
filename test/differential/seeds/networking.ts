import { ENDPOINTS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../internal/api/generated/discovery-v1.ts";
import * as networking from "../../../internal/api/generated/networking-v1.ts";
import type { Seeds } from "../support/seeds.ts";
import { condition, labels, reference, selector } from "./parts/common.ts";

const ports = [{ port: 80 }];
const port = { name: "http", port: 80, protocol: "TCP", appProtocol: "http" };
const balancer = {
  ip: "192.0.2.1",
  hostname: "web.example.com",
  ports: [{ port: 80, protocol: "TCP", error: "Busy" }],
};
const placed = { hostname: "web", nodeName: "one", targetRef: reference };
const bucket = { apiGroup: "example.com", kind: "Bucket", name: "files" };
const peers = [
  { podSelector: selector, namespaceSelector: selector },
  { ipBlock: { cidr: "10.0.0.0/8", except: ["10.1.0.0/16"] } },
];

export const seeds: Seeds[] = [
  {
    resource: SERVICES,
    objects: {
      minimal: { spec: { ports } },
      internal: {
        spec: {
          ports: [{ ...port, targetPort: "web" }],
          selector: labels,
          clusterIP: "10.43.0.20",
          clusterIPs: ["10.43.0.20"],
          ipFamilies: ["IPv4"],
          ipFamilyPolicy: "PreferDualStack",
          externalIPs: ["192.0.2.1"],
          sessionAffinity: "ClientIP",
          sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } },
          publishNotReadyAddresses: true,
          internalTrafficPolicy: "Local",
          trafficDistribution: "PreferClose",
        },
      },
      headless: { spec: { clusterIP: "None", selector: labels } },
      unmanaged: { spec: { clusterIP: "None" } },
      alias: { spec: { type: "ExternalName", externalName: "web.example.com" } },
      exposed: {
        spec: {
          type: "NodePort",
          ports: [
            { ...port, nodePort: 30001 },
            { name: "udp", port: 80, protocol: "UDP" },
          ],
        },
      },
      balanced: {
        spec: {
          type: "LoadBalancer",
          ports,
          loadBalancerIP: "192.0.2.1",
          loadBalancerSourceRanges: ["192.0.2.0/24"],
          loadBalancerClass: "example.com/ours",
          allocateLoadBalancerNodePorts: false,
          externalTrafficPolicy: "Local",
          healthCheckNodePort: 30002,
        },
        status: {
          loadBalancer: { ingress: [{ ...balancer, ipMode: "Proxy" }] },
          conditions: [{ ...condition, observedGeneration: 1 }],
        },
      },
    },
  },
  {
    resource: ENDPOINTS,
    objects: {
      minimal: {},
      full: {
        subsets: [
          { addresses: [{ ip: "10.42.0.2", ...placed }], notReadyAddresses: [{ ip: "2001:db8::1" }], ports: [port] },
        ],
      },
    },
  },
  {
    resource: ENDPOINT_SLICES,
    objects: {
      minimal: { addressType: "IPv4" },
      full: {
        addressType: "IPv4",
        endpoints: [
          {
            ...placed,
            addresses: ["10.42.0.2"],
            conditions: { ready: true, serving: true, terminating: false },
            deprecatedTopology: { rack: "a" },
            zone: "a",
            hints: { forZones: [{ name: "a" }], forNodes: [{ name: "one" }] },
          },
        ],
        ports: [port],
      },
      six: { addressType: "IPv6", endpoints: [{ addresses: ["2001:db8::1"] }] },
      named: { addressType: "FQDN", endpoints: [{ addresses: ["db.example.com"], zone: "a" }] },
    },
  },
  {
    resource: networking.INGRESSES,
    objects: {
      minimal: { spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } } },
      full: {
        spec: {
          ingressClassName: "ours",
          defaultBackend: { resource: bucket },
          tls: [{ hosts: ["*.example.com"], secretName: "keys" }],
          rules: [
            {
              host: "web.example.com",
              http: {
                paths: [
                  { path: "/", pathType: "Prefix", backend: { service: { name: "web", port: { name: "http" } } } },
                ],
              },
            },
          ],
        },
        status: { loadBalancer: { ingress: [balancer] } },
      },
    },
  },
  {
    resource: networking.INGRESS_CLASSES,
    objects: {
      minimal: { spec: { controller: "example.com/ingress" } },
      full: {
        spec: {
          controller: "example.com/ingress",
          parameters: { ...bucket, scope: "Namespace", namespace: "default" },
        },
      },
    },
  },
  {
    resource: networking.NETWORK_POLICIES,
    objects: {
      minimal: {},
      full: {
        spec: {
          podSelector: selector,
          ingress: [{ ports: [{ protocol: "UDP", port: 80, endPort: 90 }], from: peers }],
          egress: [{ ports: [{ port: "http" }], to: peers }],
          policyTypes: ["Ingress", "Egress"],
        },
      },
    },
  },
  {
    resource: networking.IP_ADDRESSES,
    objects: {
      minimal: { metadata: { name: "192.0.2.1" }, spec: { parentRef: { resource: "gateways", name: "web" } } },
      full: {
        metadata: { name: "2001:db8::1" },
        spec: { parentRef: { group: "example.com", resource: "gateways", namespace: "default", name: "web" } },
      },
    },
  },
  {
    resource: networking.SERVICE_CIDRS,
    objects: {
      minimal: { spec: { cidrs: ["10.50.0.0/24"] } },
      full: {
        spec: { cidrs: ["10.51.0.0/24", "2001:db8::/112"] },
        status: { conditions: [{ ...condition, observedGeneration: 1 }] },
      },
    },
  },
];
