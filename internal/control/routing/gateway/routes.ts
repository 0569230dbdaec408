import { matchesSelector } from "../../../api/labels.ts";
import { oldestFirst } from "../../../api/object.ts";
import type { Rule, WeightedBackend } from "../../../routing/sites.ts";
import { GATEWAY_GROUP } from "../names.ts";
import type { Problem } from "../references.ts";
import { resolveBackend } from "./backends.ts";
import type { GatewayContext } from "./context.ts";
import type { GatewayOutcome, ListenerOutcome } from "./listeners.ts";
import { readFilters, readMatch, readTimeoutMs, Unsupported } from "./rules.ts";
import type { BackendTlsPolicy, Gateway, Reference, Route, RouteRule } from "./types.ts";

export interface RouteOutcome {
  route: Route;
  kind: "HTTPRoute" | "GRPCRoute";
  /** Those that are proa's. */
  parents: { parentRef: Reference; gateway: Gateway; refusal?: Problem }[];
  brokenReference?: Problem;
  /** Why a rule answers with a 500. */
  unsupported?: Problem;
  policies: Set<BackendTlsPolicy>;
}

/** Attaches each route to the listeners that take it, and adds its rules there. */
export function planRoutes(gateways: readonly GatewayOutcome[], context: GatewayContext): RouteOutcome[] {
  const { httproutes, grpcroutes } = context.objects;
  const all = [
    ...httproutes.map((route) => ({ route, kind: "HTTPRoute" as const })),
    ...grpcroutes.map((route) => ({ route, kind: "GRPCRoute" as const })),
  ];
  return all.sort((a, b) => oldestFirst(a.route, b.route)).map((it) => new RoutePlanner(it, context).plan(gateways));
}

class RoutePlanner {
  readonly #outcome: RouteOutcome;
  readonly #context: GatewayContext;
  readonly #servedAt = new Set<string>();
  #rules: Rule[] | undefined;

  constructor({ route, kind }: Pick<RouteOutcome, "route" | "kind">, context: GatewayContext) {
    this.#outcome = { route, kind, parents: [], policies: new Set() };
    this.#context = context;
  }

  plan(gateways: readonly GatewayOutcome[]): RouteOutcome {
    const { metadata, spec } = this.#outcome.route;
    for (const parentRef of spec.parentRefs ?? []) {
      const { group = GATEWAY_GROUP, kind = "Gateway", namespace = metadata.namespace, name } = parentRef;
      const parent = gateways.find(
        ({ gateway }) => gateway.metadata.namespace === namespace && gateway.metadata.name === name,
      );
      if (group !== GATEWAY_GROUP || kind !== "Gateway" || parent === undefined) continue;
      this.#rules ??= (spec.rules ?? [{}]).flatMap((rule) => this.#readRule(rule));
      this.#outcome.parents.push({
        parentRef,
        gateway: parent.gateway,
        refusal: this.#attach(parentRef, parent, this.#rules),
      });
    }
    return this.#outcome;
  }

  #attach(
    { sectionName, port }: Reference,
    { gateway, listeners }: GatewayOutcome,
    rules: Rule[],
  ): Problem | undefined {
    const { route } = this.#outcome;
    const named = listeners.filter(
      ({ listener }) => (sectionName ?? listener.name) === listener.name && (port ?? listener.port) === listener.port,
    );
    if (named.length === 0) return { reason: "NoMatchingParent", message: "the Gateway has no such listener" };
    const willing = named.filter((it) => this.#isAllowed(it, gateway));
    if (willing.length === 0)
      return { reason: "NotAllowedByListeners", message: "no listener's allowedRoutes takes this namespace and kind" };
    let isAttached = false;
    for (const { listener, routes, isOpen } of willing) {
      const hostnames = (route.spec.hostnames?.length ? route.spec.hostnames : [""]).flatMap((it) =>
        sharedName(it, listener.hostname ?? ""),
      );
      if (hostnames.length === 0) continue;
      isAttached = true;
      routes.add(route);
      for (const hostname of isOpen ? hostnames : []) {
        if (!this.#servedAt.has(`${listener.port} ${hostname}`))
          this.#context.builder.site(listener.port, hostname).rules.push(...rules);
        this.#servedAt.add(`${listener.port} ${hostname}`);
      }
    }
    return isAttached
      ? undefined
      : { reason: "NoMatchingListenerHostname", message: "no listener has any of these host names" };
  }

  #isAllowed({ listener, kinds }: ListenerOutcome, gateway: Gateway): boolean {
    const { route, kind } = this.#outcome;
    const { namespace } = route.metadata;
    const { from = "Same", selector } = listener.allowedRoutes?.namespaces ?? {};
    if (!kinds.includes(kind)) return false;
    if (from === "Selector") return matchesSelector(selector, this.#context.labelsOf(namespace));
    return from === "All" || (from === "Same" && namespace === gateway.metadata.namespace);
  }

  #readRule(rule: RouteRule): Rule[] {
    const isGrpc = this.#outcome.kind === "GRPCRoute";
    const matches = (rule.matches?.length ? rule.matches : [{}]).flatMap(
      (it) => this.#unlessUnsupported(() => readMatch(it, isGrpc)) ?? [],
    );
    // A filter that is left out may be the one that keeps callers out.
    const action = this.#unlessUnsupported(() => ({
      ...readFilters(rule.filters),
      timeoutMs: readTimeoutMs(rule),
      backends: (rule.backendRefs ?? []).map((it) => this.#readBackend(it)),
    })) ?? { backends: [], status: 500 };
    return matches.map((match) => ({ match, ...action }));
  }

  #readBackend({ weight = 1, filters, ...reference }: NonNullable<RouteRule["backendRefs"]>[number]): WeightedBackend {
    const { route, kind, policies } = this.#outcome;
    const { redirect, rewrite, ...headers } = readFilters(filters);
    if (redirect || rewrite) throw new Unsupported("a backend's filters can only change headers");
    const { target, problem, policy } = resolveBackend(
      reference,
      { kind, namespace: route.metadata.namespace },
      this.#context,
    );
    this.#outcome.brokenReference ??= problem;
    if (policy !== undefined) policies.add(policy);
    return target === undefined ? { weight, status: 500 } : { weight, target, ...headers };
  }

  #unlessUnsupported<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.#outcome.unsupported ??= { reason: "UnsupportedValue", message: error.message };
      return undefined;
    }
  }
}

/** The narrower of two host names, if one covers the other. Empty covers all. */
function sharedName(a: string, b: string): string[] {
  const covers = (wide: string, name: string): boolean =>
    wide === "" || wide === name || (wide[0] === "*" && name.endsWith(wide.slice(1)));
  if (covers(a, b)) return [b];
  return covers(b, a) ? [a] : [];
}
