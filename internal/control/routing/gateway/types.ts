import type { Condition, LabelSelector } from "../../../api/generated/meta-v1.ts";
import type { KubeObject, NamespacedMeta } from "../../../api/object.ts";
import type { HeaderChanges, PathChange } from "../../../routing/sites.ts";

/** What proa reads of the Gateway API's kinds. Their CRDs have checked and defaulted the rest. */

export interface GatewayObjects {
  gatewayclasses: GatewayClass[];
  gateways: Gateway[];
  httproutes: Route[];
  grpcroutes: Route[];
  referencegrants: ReferenceGrant[];
  backendtlspolicies: BackendTlsPolicy[];
}

interface Namespaced<Spec, Status = object> extends KubeObject {
  metadata: NamespacedMeta;
  spec: Spec;
  status?: Status;
}

export interface Reference {
  group?: string;
  kind?: string;
  namespace?: string;
  name: string;
  sectionName?: string;
  port?: number;
}

export interface GatewayClass extends KubeObject {
  spec: { controllerName: string; parametersRef?: Reference };
  status?: { conditions?: Condition[] };
}

export type Gateway = Namespaced<
  {
    gatewayClassName: string;
    listeners: Listener[];
    addresses?: object[];
    tls?: object;
    backendTLS?: object;
    infrastructure?: { parametersRef?: Reference };
  },
  { conditions?: Condition[]; listeners?: { name: string; conditions?: Condition[] }[] }
>;

export interface Listener {
  name: string;
  port: number;
  protocol: string;
  hostname?: string;
  tls?: { mode?: string; certificateRefs?: Reference[]; frontendValidation?: object; options?: object };
  allowedRoutes?: {
    namespaces?: { from?: string; selector?: LabelSelector };
    kinds?: { group?: string; kind: string }[];
  };
}

export type Route = Namespaced<
  { parentRefs?: Reference[]; hostnames?: string[]; rules?: RouteRule[] },
  { parents?: Attachment[] }
>;

/** An entry in the status of a route, or of a policy. */
export interface Attachment {
  parentRef?: Reference;
  ancestorRef?: Reference;
  controllerName: string;
  conditions?: Condition[];
}

export interface RouteRule {
  matches?: RouteMatch[];
  filters?: Filter[];
  backendRefs?: (Reference & { weight?: number; filters?: Filter[] })[];
  timeouts?: { request?: string; backendRequest?: string };
  retry?: object;
  sessionPersistence?: object;
}

export interface RouteMatch {
  path?: { type?: string; value?: string };
  /** Text in an HTTPRoute. */
  method?: string | { type?: string; service?: string; method?: string };
  headers?: NamedMatch[];
  queryParams?: NamedMatch[];
}

export interface NamedMatch {
  type?: string;
  name: string;
  value: string;
}

export interface Filter {
  type: string;
  requestHeaderModifier?: HeaderChanges;
  responseHeaderModifier?: HeaderChanges;
  requestRedirect?: { scheme?: string; hostname?: string; port?: number; path?: PathChange; statusCode?: number };
  urlRewrite?: { hostname?: string; path?: PathChange };
}

export type ReferenceGrant = Namespaced<{
  from: { group: string; kind: string; namespace: string }[];
  to: { group: string; kind: string; name?: string }[];
}>;

export type BackendTlsPolicy = Namespaced<
  {
    targetRefs?: Reference[];
    validation?: {
      caCertificateRefs?: Reference[];
      wellKnownCACertificates?: string;
      hostname?: string;
      subjectAltNames?: object[];
    };
  },
  { ancestors?: Attachment[] }
>;
