import { keyText, oldestFirst } from "../../../api/object.ts";
import { GATEWAY_CONTROLLER, GATEWAY_GROUP } from "../names.ts";
import { certificateIn, isProblem, type Problem } from "../references.ts";
import { type GatewayContext, mayRefer } from "./context.ts";
import type { Gateway, GatewayClass, Listener, Route } from "./types.ts";

export interface GatewayOutcome {
  gateway: Gateway;
  refusal?: Problem;
  listeners: ListenerOutcome[];
}

export interface ListenerOutcome {
  listener: Listener;
  /** The kinds of route that it takes. */
  kinds: string[];
  refusal?: Problem;
  brokenReference?: Problem;
  isOpen: boolean;
  routes: Set<Route>;
}

const ROUTE_KINDS = ["HTTPRoute", "GRPCRoute"];

export function classRefusal({ spec }: GatewayClass): Problem | undefined {
  return spec.parametersRef && { reason: "InvalidParameters", message: "proa takes no parameters" };
}

/** Opens the listeners of proa's Gateways. They all share the nodes' ports, and the oldest decides a port's protocol. */
export function planGateways(context: GatewayContext): GatewayOutcome[] {
  const { gatewayclasses, gateways } = context.objects;
  const classes = gatewayclasses.filter((it) => it.spec.controllerName === GATEWAY_CONTROLLER && !classRefusal(it));
  const own = gateways.filter(({ spec }) => classes.some(({ metadata }) => metadata.name === spec.gatewayClassName));
  return own.sort(oldestFirst).map((gateway) => {
    const refusal = gatewayRefusal(gateway);
    return {
      gateway,
      refusal,
      listeners: refusal ? [] : gateway.spec.listeners.map((it) => planListener(gateway, it, context)),
    };
  });
}

function gatewayRefusal({ spec }: Gateway): Problem | undefined {
  if (spec.addresses?.length)
    return { reason: "UnsupportedAddress", message: "a Gateway is at the nodes' addresses: leave out spec.addresses" };
  if (spec.infrastructure?.parametersRef) return { reason: "InvalidParameters", message: "proa takes no parameters" };
  return (spec.tls ?? spec.backendTLS) && { reason: "Invalid", message: "client certificates are not supported" };
}

function planListener({ metadata }: Gateway, listener: Listener, context: GatewayContext): ListenerOutcome {
  const { port, protocol, hostname = "", tls, allowedRoutes } = listener;
  const closed = { listener, isOpen: false, routes: new Set<Route>() };
  if (protocol !== "HTTP" && protocol !== "HTTPS") {
    return { ...closed, kinds: [], refusal: { reason: "UnsupportedProtocol", message: "give HTTP or HTTPS" } };
  }
  const asked = allowedRoutes?.kinds?.length
    ? allowedRoutes.kinds
    : ROUTE_KINDS.map((kind) => ({ kind, group: GATEWAY_GROUP }));
  const kinds = asked.flatMap(({ kind, group = GATEWAY_GROUP }) =>
    group === GATEWAY_GROUP && ROUTE_KINDS.includes(kind) ? kind : [],
  );
  const wrongKinds =
    kinds.length < asked.length
      ? { reason: "InvalidRouteKinds", message: `give ${ROUTE_KINDS.join(" or ")}` }
      : undefined;
  const refuse = (reason: string, message: string): ListenerOutcome => ({
    ...closed,
    kinds,
    refusal: { reason, message },
  });
  if (tls?.frontendValidation || Object.keys(tls?.options ?? {}).length > 0) {
    return refuse("UnsupportedValue", "client certificates and TLS options are not supported");
  }
  const use = context.otherUseOfPort(port);
  if (use !== undefined) return refuse("PortUnavailable", `port ${port} is kept for ${use}`);

  const certificate = protocol === "HTTPS" ? certificateOf(metadata.namespace, listener, context) : undefined;
  if (certificate && isProblem(certificate)) return { ...closed, kinds, brokenReference: certificate };
  const clash = context.builder.claimPort(port, protocol === "HTTPS");
  if (clash === "TooManyPorts") return refuse("PortUnavailable", "the ingress has as many ports as it can");
  if (clash !== undefined)
    return refuse(clash, `an Ingress or an older listener has port ${port} for the other protocol`);
  context.builder.site(port, hostname).certificate ??= certificate;
  return { ...closed, kinds, brokenReference: wrongKinds, isOpen: true };
}

function certificateOf(own: string, { tls }: Listener, context: GatewayContext) {
  const [{ group = "", kind = "Secret", namespace = own, name = "" } = {}, ...others] = tls?.certificateRefs ?? [];
  if (group !== "" || kind !== "Secret" || name === "" || others.length > 0) {
    return { reason: "InvalidCertificateRef", message: "name one Secret in certificateRefs" };
  }
  if (!mayRefer(context, { kind: "Gateway", namespace: own }, { kind, namespace, name })) {
    return {
      reason: "RefNotPermitted",
      message: `no ReferenceGrant allows the Secret ${keyText({ namespace, name })}`,
    };
  }
  return certificateIn(context, { namespace, name });
}
