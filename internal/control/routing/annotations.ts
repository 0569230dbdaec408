/** What an Ingress asks of other controllers, in their annotations. */

const CONTROLLER_DOMAIN =
  /ingress|nginx|traefik|haproxy|konghq|projectcontour|apisix|pomerium|zalando|caddy|cilium|higress|ngrok|gloo/;
const GUARD =
  /auth(?!or\b)|oidc|jwt|sso\b|(?:white|allow|black|deny|block)-?list|source-range|cidrs|allowed|middleware|plugin|snippet|filter|predicate|polic(?:y|ies)|modsecurity|waf|tls\.options|client-ca|entrypoints/;
const PLAIN_GUARD = /auth-(?:url|type|secret|signin)|(?:white|allow)list-source-range/;
const UNHARMFUL = /load-?balanc|lb-policy|retry-policy|cors|affinity/;
const PROTOCOL_KEYS = /\/(?:backend-protocol|protocol)$/;
const CLASS_KEY = "kubernetes.io/ingress.class";
// What Traefik serves to everyone. Any other entry point may be a private one.
const PUBLIC_ENTRY_POINTS = ["web", "websecure", "http", "https"];

export interface Reading {
  className: string | undefined;
  /** Keys that keep callers out. Serving the Ingress without them would publish a private app. */
  guards: string[];
  ignored: string[];
  backendProtocol: string | undefined;
}

export function readAnnotations(annotations: Readonly<Record<string, string>> = {}): Reading {
  const reading: Reading = { className: annotations[CLASS_KEY], guards: [], ignored: [], backendProtocol: undefined };
  for (const [key, value] of Object.entries(annotations)) {
    const [domain = "", name = ""] = key.toLowerCase().split("/");
    if (!CONTROLLER_DOMAIN.test(domain) && !PLAIN_GUARD.test(key)) continue;
    if (PROTOCOL_KEYS.test(key)) reading.backendProtocol = value;
    else if (admitsEveryone(name, value)) continue;
    else if (PLAIN_GUARD.test(key) || domain.includes("pomerium") || (GUARD.test(name) && !UNHARMFUL.test(name)))
      reading.guards.push(key);
    else reading.ignored.push(key);
  }
  return reading;
}

// cert-manager's challenges come with such a list.
function admitsEveryone(name: string, value: string): boolean {
  const items = value.split(",").map((item) => item.trim());
  if (name.endsWith("entrypoints")) return items.every((item) => PUBLIC_ENTRY_POINTS.includes(item));
  return /(?:white|allow)-?list/.test(name) && items.includes("0.0.0.0/0");
}
