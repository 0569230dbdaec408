import { stringify } from "smol-toml";
import { canonicalRegistry } from "../image-reference.ts";
import { type Address, ANY_REGISTRY, type Registries, type RegistryConfig } from "./registries-file.ts";

export interface RegistrySettings extends Registries {
  /** A registry that has mirrors is not asked itself. */
  disableDefaultEndpoint?: boolean;
}

export interface Endpoint extends RegistryConfig {
  /** Of the API, such as `https://example.com/v2`. */
  url: string;
  host: string;
  /** Listed in the file, as opposed to the registry itself as the last resort. */
  isMirror: boolean;
}

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\]):(?!443$)\d+$/;

export function hasEntries({ mirrors, configs }: Registries): boolean {
  return mirrors.size + configs.size > 0;
}

export function mirrorOf({ mirrors }: Registries, registry: string) {
  return mirrors.get(registry) ?? mirrors.get(ANY_REGISTRY);
}

/** Where a registry's images are looked for, in order. There is at least one. */
export function endpointsOf(settings: RegistrySettings, registry: string): Endpoint[] {
  const mirrors = (mirrorOf(settings, registry)?.addresses ?? []).map((address) => endpointAt(settings, address, true));
  const isClosed = settings.disableDefaultEndpoint && mirrors.length > 0;
  const all = isClosed ? mirrors : [...mirrors, endpointAt(settings, { host: registry }, false)];
  return all.filter(({ url }, index) => all.findIndex((other) => other.url === url) === index);
}

/** The logins by the host that containerd will be talking to. */
export function loginsOf(settings: Registries): Map<string, NonNullable<RegistryConfig["login"]>> {
  const mirrored = [...settings.mirrors.values()].flatMap(({ addresses }) => addresses);
  const endpoints = [...mirrored, ...settings.configs.keys().map((host) => ({ host }))].map((address) =>
    endpointAt(settings, address, false),
  );
  return new Map(endpoints.flatMap(({ host, login }) => (login === undefined ? [] : [[host, login] as const])));
}

/** containerd's hosts.toml. It tries each `host` in order, and then the `server`. */
export function renderHostsFile(endpoints: readonly Endpoint[]): string {
  const host = Object.fromEntries(endpoints.slice(0, -1).map((endpoint) => [endpoint.url, hostTable(endpoint)]));
  const last = endpoints.at(-1);
  // 1.6 takes a file without a `host` table for a broken one.
  return stringify({ server: last?.url, ...(last && hostTable(last)), host });
}

function endpointAt({ configs }: Registries, { scheme, host, path = "/v2" }: Address, isMirror: boolean): Endpoint {
  const own = configs.get(canonicalRegistry(host));
  const config = own ?? configs.get(ANY_REGISTRY);
  const server = canonicalRegistry(host) === "docker.io" ? "registry-1.docker.io" : host;
  if (scheme !== undefined || own?.tls !== undefined || !LOOPBACK.test(host)) {
    return { ...config, url: `${scheme ?? "https"}://${server}${path}`, host: server, isMirror };
  }
  // With a TLS setting, 1.7 and later try HTTPS first, as they do for loopback without any file.
  return { ...config, tls: { skipsVerification: true }, url: `http://${server}${path}`, host: server, isMirror };
}

function hostTable({ url, tls }: Endpoint) {
  return {
    capabilities: ["pull", "resolve"],
    override_path: !url.endsWith("/v2") || undefined,
    ca: tls?.caFile,
    client: tls?.certFile && [[tls.certFile, tls.keyFile]],
    skip_verify: tls?.skipsVerification || undefined,
  };
}
