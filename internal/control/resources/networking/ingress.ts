import { invalid } from "../../../api/field-error.ts";
import { INGRESSES, type Ingress } from "../../../api/generated/networking-v1.ts";
import { clone, own } from "../../../api/json.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { briefList, SHOWN_ITEMS } from "../tables/brief-list.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkAgainstOld } from "../validation/late-rules.ts";
import {
  checkLoadBalancerAddress,
  LOAD_BALANCER_PATH,
  loadBalancerAddresses,
  loadBalancerWarnings,
} from "../validation/load-balancer.ts";
import { countSpecChange, startGeneration } from "./generation.ts";
import { checkIngressSpec } from "./ingress-spec.ts";

const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

export const ingressStrategy: Strategy<Ingress> = {
  resource: INGRESSES,
  prepareForCreate(ingress) {
    ingress.status = { loadBalancer: {} };
    startGeneration(ingress);
  },
  prepareForUpdate(ingress, old) {
    ingress.status = clone(old.status);
    countSpecChange(ingress, old);
  },
  validate({ metadata, spec }) {
    const annotated = own(metadata.annotations, CLASS_ANNOTATION);
    const differs = annotated !== undefined && annotated !== (spec.ingressClassName ?? annotated);
    const why = "must match `ingressClassName`: remove the annotation";
    return [...checkIngressSpec(spec), ...when(differs, invalid(`annotations.${CLASS_ANNOTATION}`, annotated, why))];
  },
  validateUpdate: ({ spec }, old) => checkAgainstOld(spec, old.spec, checkIngressSpec),
  warnings({ metadata, spec }, old) {
    if (old || spec.ingressClassName !== undefined || own(metadata.annotations, CLASS_ANNOTATION) === undefined)
      return [];
    return [`the annotation ${CLASS_ANNOTATION} is deprecated; use spec.ingressClassName`];
  },
  ignoredFields: ["status"],
  columns: [
    nameColumn,
    { name: "Class", description: "Its IngressClass.", cell: ({ spec }) => spec.ingressClassName ?? "<none>" },
    { name: "Hosts", description: "The hosts that its rules match.", cell: hostsText },
    {
      name: "Address",
      description: "Where it is served.",
      cell: (ingress) => loadBalancerAddresses(ingress).join(","),
    },
    {
      name: "Ports",
      description: "The ports that it is served on.",
      cell: ({ spec }) => (spec.tls ? "80, 443" : "80"),
    },
    ageColumn,
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(ingress, old) {
        ingress.spec = clone(old.spec);
      },
      validateUpdate: ({ status }) =>
        checkEach(LOAD_BALANCER_PATH, status.loadBalancer.ingress, checkLoadBalancerAddress),
      warnings: loadBalancerWarnings,
      ignoredFields: ["spec"],
    },
  },
};

/** As upstream, the count of those left out includes rules without a host. */
function hostsText({ spec: { rules = [] } }: Ingress): string {
  const hostsOf = (some: typeof rules) => some.flatMap(({ host }) => host ?? []);
  const isCut = hostsOf(rules.slice(0, -1)).length >= SHOWN_ITEMS;
  return briefList(hostsOf(rules), isCut ? rules.length : 0) || "*";
}
