import { SERVICES, type Service, type ServicePort } from "../../../api/generated/core-v1.ts";
import { clone } from "../../../api/json.ts";
import { formatSelector } from "../../../api/labels.ts";
import { dns1035LabelErrors } from "../../../api/names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { serviceProxy } from "../core/connect/proxy.ts";
import { ageColumn, nameColumn, orNone } from "../tables/common.ts";
import { loadBalancerAddresses, loadBalancerWarnings } from "../validation/load-balancer.ts";
import { dropFieldsOfFormerType, dropUnusedTrafficPolicy, setServiceDefaults } from "./defaults.ts";
import { releaseForService, reserveForService } from "./reservation.ts";
import { checkService, checkServiceStatus, checkServiceUpdate, serviceWarnings } from "./validation.ts";

export const serviceStrategy: Strategy<Service> = {
  resource: SERVICES,
  allowsAnyPrefixOnUpdate: true,
  nameErrors: dns1035LabelErrors,
  createsOnUpdate: true,
  setDefaults: setServiceDefaults,
  reserve: reserveForService,
  prepareForCreate(service) {
    service.status = { loadBalancer: {} };
    dropUnusedTrafficPolicy(service.spec);
  },
  prepareForUpdate(service, old) {
    service.status = clone(old.status);
    if (service.spec.type !== "LoadBalancer") service.status.loadBalancer = {};
    dropFieldsOfFormerType(service.spec, old.spec);
    dropUnusedTrafficPolicy(service.spec);
  },
  validate: checkService,
  validateUpdate: checkServiceUpdate,
  warnings: serviceWarnings,
  ignoredFields: ["status"],
  selectableFields: {
    "spec.clusterIP": ({ spec }) => spec.clusterIP ?? "",
    "spec.type": ({ spec }) => spec.type ?? "",
  },
  columns: [
    nameColumn,
    { name: "Type", description: "How it is exposed.", cell: ({ spec }) => spec.type },
    {
      name: "Cluster-IP",
      description: "Its address in the cluster.",
      cell: ({ spec }) => orNone(spec.clusterIPs?.[0]),
    },
    { name: "External-IP", description: "Its addresses outside the cluster.", cell: externalAddresses },
    {
      name: "Port(s)",
      description: "Its ports, each with its node port.",
      cell: ({ spec }) => orNone(spec.ports?.map(portText).join(",")),
    },
    ageColumn,
    {
      name: "Selector",
      description: "The labels of the pods that receive its traffic.",
      wide: true,
      cell: ({ spec }) => orNone(formatSelector({ matchLabels: spec.selector })),
    },
  ],
  deletion: { returnsObject: true, release: releaseForService },
  subresources: {
    proxy: serviceProxy,
    status: {
      type: "part",
      prepareForUpdate(service, old) {
        service.spec = clone(old.spec);
      },
      validateUpdate: checkServiceStatus,
      warnings: loadBalancerWarnings,
      ignoredFields: ["spec"],
    },
  },
};

function externalAddresses(service: Service): string {
  const { type, externalName = "", externalIPs = [] } = service.spec;
  if (type === "ExternalName") return externalName;
  if (type !== "LoadBalancer") return orNone(externalIPs.join(","));
  return [...loadBalancerAddresses(service), ...externalIPs].join(",") || "<pending>";
}

function portText({ port, nodePort, protocol }: ServicePort): string {
  return `${port}${nodePort ? `:${nodePort}` : ""}/${protocol}`;
}
