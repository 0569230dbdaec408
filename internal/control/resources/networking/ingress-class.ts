import { type FieldError, forbidden, notSupported, required, tooLong } from "../../../api/field-error.ts";
import {
  INGRESS_CLASSES,
  type IngressClass,
  type IngressClassParametersReference,
} from "../../../api/generated/networking-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable, checkName, checkRequired } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { countSpecChange, startGeneration } from "./generation.ts";
import { checkTypedReference } from "./ingress-spec.ts";

const MAX_CONTROLLER_BYTES = 250;

export const ingressClassStrategy: Strategy<IngressClass> = {
  resource: INGRESS_CLASSES,
  setDefaults({ spec }) {
    if (spec.parameters) spec.parameters.scope ??= "Cluster";
  },
  prepareForCreate: startGeneration,
  prepareForUpdate: countSpecChange,
  validate: checkIngressClass,
  validateUpdate: (ingressClass, old) => [
    ...checkImmutable("spec.controller", ingressClass.spec.controller, old.spec.controller),
    ...checkIngressClass(ingressClass),
  ],
  columns: [
    nameColumn,
    { name: "Controller", description: "What serves its Ingresses.", cell: ({ spec }) => spec.controller ?? "" },
    { name: "Parameters", description: "The object that holds its settings.", cell: parametersText },
    ageColumn,
  ],
};

function checkIngressClass({ spec: { controller = "", parameters } }: IngressClass): FieldError[] {
  return [
    ...when(Buffer.byteLength(controller) > MAX_CONTROLLER_BYTES, tooLong("spec.controller", MAX_CONTROLLER_BYTES)),
    ...checkRequired("spec.controller", controller, domainPathErrors),
    ...checkTypedReference("spec.parameters", parameters),
    ...(parameters ? checkScope("spec.parameters", parameters) : []),
  ];
}

const domainPathErrors: NameRule = (text) => {
  const slash = text.indexOf("/");
  const isPath = slash > 0 && /^[\w/\-.~%!$&'()*+,;=:]+$/.test(text.slice(slash + 1));
  return isPath
    ? dnsSubdomainErrors(text.slice(0, slash))
    : ["must be a domain and a path, as in 'example.com/ingress'"];
};

function checkScope(path: string, { scope, namespace }: IngressClassParametersReference): FieldError[] {
  const at = `${path}.namespace`;
  if (scope === "Cluster") return when(namespace !== undefined, forbidden(at, "needs `scope` to be 'Namespace'"));
  if (scope !== "Namespace") return [notSupported(`${path}.scope`, scope, ["Cluster", "Namespace"])];
  return namespace === undefined ? [required(at, "`scope` is 'Namespace'")] : checkName(at, namespace, dnsLabelErrors);
}

function parametersText({ spec: { parameters } }: IngressClass): string {
  if (parameters === undefined) return "<none>";
  const { kind, apiGroup, name } = parameters;
  return `${apiGroup === undefined ? kind : `${kind}.${apiGroup}`}/${name}`;
}
