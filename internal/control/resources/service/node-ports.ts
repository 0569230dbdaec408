import { invalid } from "../../../api/field-error.ts";
import { SERVICES, type Service, type ServicePort } from "../../../api/generated/core-v1.ts";
import { internalError, invalidError } from "../../../api/status.ts";
import type { ClusterSettings } from "../../apiserver/cluster.ts";
import { offsetsToTry, staticBandOf } from "./free-offsets.ts";
import { allocatesNodePorts, nodePortsOf, usesHealthCheckPort, usesNodePorts } from "./shape.ts";

export interface PortPool {
  range: ClusterSettings["nodePortRange"];
  isTaken(port: number): boolean;
  /** As upstream's dry run: any free port passes, and those handed out count up from past the usual range. */
  pretend: boolean;
}

export interface PortPlan {
  /** One for each of `spec.ports`. */
  nodePorts: (number | undefined)[];
  healthCheckNodePort: number | undefined;
  /** Those that must be marked as taken. */
  claims: Set<number>;
}

const LAST_PORT_BEFORE_PRETENDED = 32768;

/** The node ports that a Service is to have. Throws the API's refusal if it cannot have them. */
export function planNodePorts({ metadata, spec }: Service, old: Service | undefined, pool: PortPool): PortPlan {
  const claims = new Set<number>();
  const isFree = (port: number) => !claims.has(port) && !pool.isTaken(port);
  const candidates = portsToTry(pool.range);
  let highest: number | undefined;

  const claim = (path: string, asked: number | undefined): number => {
    const port =
      asked ?? firstFree(pool.pretend ? countFrom((highest ?? LAST_PORT_BEFORE_PRETENDED) + 1) : candidates, isFree);
    const why = isFree(port) ? rangeProblem(port, pool) : "provided port is already allocated";
    if (why !== undefined) throw invalidError(SERVICES, metadata.name, [invalid(path, port, why)]);
    claims.add(port);
    highest = Math.max(highest ?? 0, port);
    return port;
  };

  const { ports = [] } = spec;
  const choose = old === undefined ? chooseOnCreate(ports, claim) : chooseOnUpdate(old, claim);
  const nodePorts = ports.map((port, index) => {
    const isWanted = port.nodePort === undefined ? allocatesNodePorts(spec) : usesNodePorts(spec);
    return isWanted ? choose(`spec.ports[${index}].nodePort`, port) : port.nodePort;
  });
  const gainsHealthCheck = usesHealthCheckPort(spec) && !(old && usesHealthCheckPort(old.spec));
  const asked = spec.healthCheckNodePort;
  return {
    nodePorts,
    healthCheckNodePort: gainsHealthCheck ? claim("spec.healthCheckNodePort", asked) : asked,
    claims,
  };
}

type Claim = (path: string, asked: number | undefined) => number;
type Choose = (path: string, port: ServicePort) => number;

/** Entries with one port number, such as DNS over TCP and UDP, share a node port unless they ask otherwise. */
function chooseOnCreate(ports: ServicePort[], claim: Claim): Choose {
  const firstAsked = new Map(ports.toReversed().flatMap(({ port, nodePort }) => (nodePort ? [[port, nodePort]] : [])));
  const chosen = new Map<number, number>();
  return (path, { port, nodePort }) => {
    const shared = chosen.get(port) ?? claim(path, firstAsked.get(port));
    chosen.set(port, shared);
    return nodePort === undefined || nodePort === shared ? shared : claim(path, nodePort);
  };
}

function chooseOnUpdate(old: Service, claim: Claim): Choose {
  const ours = nodePortsOf(old.spec);
  return (path, { nodePort }) => {
    if (nodePort === undefined) return claim(path, undefined);
    if (!ours.has(nodePort)) ours.add(claim(path, nodePort));
    return nodePort;
  };
}

function rangeProblem(port: number, { range: { first, last }, pretend }: PortPool): string | undefined {
  if (pretend || (port >= first && port <= last)) return undefined;
  return `provided port is not in the valid range. The range of valid ports is ${first}-${last}`;
}

/** Leaves the iterator where it stopped, so that many claims share one pass. */
function firstFree(candidates: Iterator<number>, isFree: (port: number) => boolean): number {
  for (let next = candidates.next(); !next.done; next = candidates.next()) {
    if (isFree(next.value)) return next.value;
  }
  throw internalError("failed to allocate a nodePort: range is full; delete a Service, or widen the node port range");
}

function* portsToTry({ first, last }: PortPool["range"]): Generator<number> {
  const size = BigInt(last - first + 1);
  for (const offset of offsetsToTry(size, staticBandOf(size, { divisor: 32n, most: 128n })))
    yield first + Number(offset);
}

function* countFrom(first: number): Generator<number> {
  for (let port = first; ; port++) yield port;
}
