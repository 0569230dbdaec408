import { withCondition } from "../../../api/conditions.ts";
import type { Condition } from "../../../api/generated/meta-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { GATEWAY_CONTROLLER, GATEWAY_GROUP } from "../names.ts";
import { isProblem, type Problem } from "../references.ts";
import { trustOf } from "./backends.ts";
import type { GatewayContext } from "./context.ts";
import type { Plural } from "./kinds.ts";
import { classRefusal, type GatewayOutcome } from "./listeners.ts";
import type { RouteOutcome } from "./routes.ts";
import type { Attachment, BackendTlsPolicy } from "./types.ts";

export interface StatusWrite {
  plural: Plural;
  object: KubeObject;
  status: object;
}

export interface Outcomes {
  gateways: readonly GatewayOutcome[];
  routes: readonly RouteOutcome[];
  /** Of the ingress's Service. */
  addresses: readonly { ip?: string; hostname?: string }[];
  now: string;
}

/** Each names a condition, with the problem that makes it false. */
type Findings = Record<string, Problem | undefined>;

const MAX_ADDRESSES = 16;

/** The statuses that differ from what is stored. */
export function planStatuses(outcomes: Outcomes, context: GatewayContext): StatusWrite[] {
  const { gatewayclasses, backendtlspolicies } = context.objects;
  const { now } = outcomes;
  const all: StatusWrite[] = [
    ...gatewayclasses
      .filter(({ spec }) => spec.controllerName === GATEWAY_CONTROLLER)
      .map((object): StatusWrite => {
        const conditions = conditionsOf(object, object.status?.conditions, { Accepted: classRefusal(object) }, now);
        return { plural: "gatewayclasses", object, status: { conditions } };
      }),
    ...outcomes.gateways.map((it) => gatewayStatus(it, outcomes)),
    ...outcomes.routes.map((it) => routeStatus(it, now)),
    ...backendtlspolicies.map((it) => policyStatus(it, outcomes, context)),
  ];
  return all.filter(({ object, status }) => {
    const stored: Record<string, unknown> = (object as { status?: Record<string, unknown> }).status ?? {};
    return Object.entries(status).some(([field, value]) => !semanticEqual(stored[field] ?? [], value));
  });
}

function gatewayStatus(
  { gateway, refusal, listeners }: GatewayOutcome,
  { addresses: all, now }: Outcomes,
): StatusWrite {
  const isOpen = listeners.some((it) => it.isOpen);
  const addresses = isOpen
    ? all
        .slice(0, MAX_ADDRESSES)
        .map(({ ip, hostname }) => ({ type: ip ? "IPAddress" : "Hostname", value: ip ?? hostname }))
    : [];
  const noListener = listeners.every((it) => it.refusal)
    ? { reason: "ListenersNotValid", message: "no listener can be served" }
    : undefined;
  const notProgrammed = isOpen
    ? { reason: "AddressNotAssigned", message: "the ingress's Service has no address yet: see its Events" }
    : { reason: "Invalid", message: "no listener is open" };
  const findings = { Accepted: refusal ?? noListener, Programmed: addresses.length > 0 ? undefined : notProgrammed };
  const listenerStatuses = listeners.map(
    ({ listener: { name }, kinds, routes, refusal: own, brokenReference, isOpen }) => {
      const old = gateway.status?.listeners?.find((it) => it.name === name)?.conditions;
      const Programmed = isOpen ? undefined : { reason: "Invalid", message: (own ?? brokenReference)?.message ?? "" };
      const clash =
        own?.reason === "ProtocolConflict"
          ? { status: "True", ...own }
          : { status: "False", reason: "NoConflicts", message: "" };
      const conflicted = {
        type: "Conflicted",
        observedGeneration: gateway.metadata.generation,
        lastTransitionTime: now,
        ...clash,
      };
      const conditions = conditionsOf(gateway, old, { Accepted: own, ResolvedRefs: brokenReference, Programmed }, now);
      const supportedKinds = kinds.map((kind) => ({ group: GATEWAY_GROUP, kind }));
      return {
        name,
        supportedKinds,
        attachedRoutes: routes.size,
        conditions: withCondition(conditions, conflicted, now),
      };
    },
  );
  const conditions = conditionsOf(gateway, gateway.status?.conditions, findings, now);
  return { plural: "gateways", object: gateway, status: { addresses, conditions, listeners: listenerStatuses } };
}

function routeStatus({ route, kind, parents, brokenReference, unsupported }: RouteOutcome, now: string): StatusWrite {
  const entries = parents.map(({ parentRef, refusal }) => ({
    about: { parentRef },
    findings: { Accepted: refusal ?? unsupported, ResolvedRefs: brokenReference },
  }));
  const plural = kind === "HTTPRoute" ? "httproutes" : "grpcroutes";
  return { plural, object: route, status: { parents: withOwnEntries(route, route.status?.parents, entries, now) } };
}

function policyStatus(policy: BackendTlsPolicy, { routes, now }: Outcomes, context: GatewayContext): StatusWrite {
  const gateways = new Set(
    routes.flatMap(({ policies, parents }) => (policies.has(policy) ? parents.map((it) => it.gateway) : [])),
  );
  const entries = [...gateways].slice(0, MAX_ADDRESSES).map(({ metadata: { namespace, name } }) => {
    const trust = trustOf(policy, context);
    const problem = isProblem(trust) ? trust : undefined;
    const ResolvedRefs =
      problem?.reason === "NoValidCACertificate" ? { ...problem, reason: "InvalidCACertificateRef" } : undefined;
    return {
      about: { ancestorRef: { group: GATEWAY_GROUP, kind: "Gateway", namespace, name } },
      findings: { Accepted: problem, ResolvedRefs },
    };
  });
  return {
    plural: "backendtlspolicies",
    object: policy,
    status: { ancestors: withOwnEntries(policy, policy.status?.ancestors, entries, now) },
  };
}

/** Other controllers' entries stay, and so does the order, or two controllers would rewrite the list for ever. */
function withOwnEntries(
  object: KubeObject,
  old: readonly Attachment[] = [],
  entries: readonly { about: Pick<Attachment, "parentRef" | "ancestorRef">; findings: Findings }[],
  now: string,
): Attachment[] {
  const placed = entries.map(({ about, findings }) => {
    const known = old.find(
      ({ controllerName, conditions: _, ...rest }) =>
        controllerName === GATEWAY_CONTROLLER && semanticEqual(rest, about),
    );
    return {
      known,
      entry: {
        ...about,
        controllerName: GATEWAY_CONTROLLER,
        conditions: conditionsOf(object, known?.conditions, findings, now),
      },
    };
  });
  return [
    ...old.flatMap((it) =>
      it.controllerName === GATEWAY_CONTROLLER ? (placed.find(({ known }) => known === it)?.entry ?? []) : it,
    ),
    ...placed.flatMap(({ known, entry }) => (known === undefined ? entry : [])),
  ];
}

function conditionsOf(
  { metadata }: KubeObject,
  old: readonly Condition[] = [],
  findings: Findings,
  now: string,
): Condition[] {
  return Object.entries(findings).reduce(
    (conditions, [type, problem]) => {
      const verdict = problem ? { status: "False", ...problem } : { status: "True", reason: type, message: "" };
      return withCondition(
        conditions,
        { type, observedGeneration: metadata.generation, lastTransitionTime: now, ...verdict },
        now,
      );
    },
    [...old],
  );
}
