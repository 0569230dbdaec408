/** Of both the IngressClass and the GatewayClass. */
export const CLASS_NAME = "proa";
export const INGRESS_CONTROLLER = "proa.io/ingress-controller";
export const GATEWAY_CONTROLLER = "proa.io/gateway-controller";
export const GATEWAY_GROUP = "gateway.networking.k8s.io";
export const DEFAULT_CLASS_ANNOTATION = "ingressclass.kubernetes.io/is-default-class";
