import { createSecureContext } from "node:tls";
import type { ConfigMap, Secret, Service, ServicePort } from "../../api/generated/core-v1.ts";
import { type Key, keyText } from "../../api/object.ts";
import { normalisePath, pathToMatch } from "../../routing/paths.ts";
import type { Match, Site, Target } from "../../routing/sites.ts";

/** How a plan finds the objects that routes name. */
export interface LookUps {
  service(key: Key): Service | undefined;
  secret(key: Key): Secret | undefined;
  configMap(key: Key): ConfigMap | undefined;
}

/** Something that its author must put right. */
export interface Problem {
  reason: string;
  message: string;
}

const HTTP2_PROTOCOLS = ["kubernetes.io/h2c", "h2c", "grpc", "grpcs"];
const TLS_PROTOCOLS = ["https", "kubernetes.io/wss", "grpcs"];

const checked = new WeakMap<Secret, Site["certificate"]>();

export function certificateIn(lookUps: LookUps, key: Key): NonNullable<Site["certificate"]> | Problem {
  const secret = lookUps.secret(key);
  if (secret !== undefined && !checked.has(secret)) checked.set(secret, readCertificate(secret));
  const problem = secret ? "needs a certificate in tls.crt and its key in tls.key" : "does not exist";
  return (
    (secret && checked.get(secret)) ?? {
      reason: "InvalidCertificateRef",
      message: `the Secret ${keyText(key)} ${problem}`,
    }
  );
}

function readCertificate({ data }: Secret): Site["certificate"] {
  const [cert = "", key = ""] = [data?.["tls.crt"], data?.["tls.key"]].map((it) =>
    Buffer.from(it ?? "", "base64").toString(),
  );
  try {
    createSecureContext({ cert, key });
    return cert && key ? { cert, key } : undefined;
  } catch {
    return undefined;
  }
}

/** `protocol` overrules what the Service says of its port. */
export function targetOf(
  lookUps: LookUps,
  key: Key,
  port: { name?: string; number?: number },
  protocol?: string,
): Target | Problem {
  const service = lookUps.service(key);
  const refuse = (problem: string): Problem => ({
    reason: "BackendNotFound",
    message: `the Service ${keyText(key)} ${problem}`,
  });
  if (service === undefined) return refuse("does not exist");
  // It could name the node itself, or whatever else only a node can reach.
  if (service.spec.type === "ExternalName")
    return refuse("is an ExternalName, which is not supported: list its addresses in an EndpointSlice");
  const found = service.spec.ports?.find(
    (it) => it.protocol === "TCP" && (port.name ? it.name === port.name : it.port === port.number),
  );
  if (found === undefined) return refuse(`has no TCP port ${port.name ?? port.number}`);
  const spoken = (protocol ?? protocolOf(service, found)).toLowerCase();
  const tls = TLS_PROTOCOLS.includes(spoken) ? {} : undefined;
  return { service: keyText(key), portName: found.name ?? "", isHttp2: HTTP2_PROTOCOLS.includes(spoken), tls };
}

function protocolOf({ metadata }: Service, { appProtocol, name = "", port }: ServicePort): string {
  const annotated = metadata.annotations?.["traefik.ingress.kubernetes.io/service.serversscheme"];
  return appProtocol ?? annotated ?? (port === 443 || name.startsWith("https") ? "https" : "http");
}

export function pathMatch(text: string, isExact: boolean): Match["path"] {
  const path = pathToMatch(normalisePath(text.startsWith("/") ? text : `/${text}`));
  return isExact ? { exact: path } : { prefix: path.replace(/\/$/, "") };
}

export function isProblem(value: object): value is Problem {
  return "reason" in value;
}
