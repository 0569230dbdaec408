import type { Strategy } from "../apiserver/registry/strategy.ts";
import { configMapStrategy } from "./core/config-map.ts";
import { endpointsStrategy } from "./core/endpoints.ts";
import { eventStrategy, groupEventStrategy } from "./core/event.ts";
import { leaseStrategy } from "./core/lease.ts";
import { namespaceStrategy } from "./core/namespace.ts";
import { nodeStrategy } from "./core/node.ts";
import { secretStrategy } from "./core/secret.ts";
import { serviceAccountStrategy } from "./core/service-account.ts";
import { endpointSliceStrategy } from "./networking/endpoint-slice.ts";
import { ipAddressStrategy } from "./networking/ip-address.ts";
import { serviceCidrStrategy } from "./networking/service-cidr.ts";
import { serviceStrategy } from "./service/service.ts";

export const coreStrategies: Strategy[] = [
  configMapStrategy,
  endpointSliceStrategy,
  endpointsStrategy,
  eventStrategy,
  groupEventStrategy,
  ipAddressStrategy,
  leaseStrategy,
  namespaceStrategy,
  nodeStrategy,
  secretStrategy,
  serviceAccountStrategy,
  serviceCidrStrategy,
  serviceStrategy,
];
