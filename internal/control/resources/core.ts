import type { Strategy } from "../apiserver/registry/strategy.ts";
import { configMapStrategy } from "./core/config-map.ts";
import { endpointsStrategy } from "./core/endpoints.ts";
import { eventStrategy, groupEventStrategy } from "./core/event.ts";
import { leaseStrategy } from "./core/lease.ts";
import { limitRangeStrategy } from "./core/limit-range.ts";
import { namespaceStrategy } from "./core/namespace.ts";
import { nodeStrategy } from "./core/node.ts";
import { persistentVolumeStrategy } from "./core/persistent-volume.ts";
import { persistentVolumeClaimStrategy } from "./core/persistent-volume-claim.ts";
import { resourceQuotaStrategy } from "./core/resource-quota.ts";
import { secretStrategy } from "./core/secret.ts";
import { serviceAccountStrategy } from "./core/service-account.ts";
import { endpointSliceStrategy } from "./networking/endpoint-slice.ts";
import { ingressStrategy } from "./networking/ingress.ts";
import { ingressClassStrategy } from "./networking/ingress-class.ts";
import { ipAddressStrategy } from "./networking/ip-address.ts";
import { networkPolicyStrategy } from "./networking/network-policy.ts";
import { serviceCidrStrategy } from "./networking/service-cidr.ts";
import { serviceStrategy } from "./service/service.ts";

export const coreStrategies: Strategy[] = [
  configMapStrategy,
  endpointSliceStrategy,
  endpointsStrategy,
  eventStrategy,
  groupEventStrategy,
  ingressClassStrategy,
  ingressStrategy,
  ipAddressStrategy,
  leaseStrategy,
  limitRangeStrategy,
  namespaceStrategy,
  networkPolicyStrategy,
  nodeStrategy,
  persistentVolumeClaimStrategy,
  persistentVolumeStrategy,
  resourceQuotaStrategy,
  secretStrategy,
  serviceAccountStrategy,
  serviceCidrStrategy,
  serviceStrategy,
];
