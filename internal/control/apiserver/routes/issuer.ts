import { isPlainHttpsUrl } from "../../../config/authentication-arguments.ts";
import { hostAndPort } from "../../../net/ip.ts";
import { tokenKeyOf } from "../authn/service-account-token-key.ts";
import type { Cluster } from "../cluster.ts";
import { answer, type Route } from "./context.ts";

const [DISCOVERY_PATH, KEYS_PATH] = ["/.well-known/openid-configuration", "/openid/v1/jwks"];
const CACHING = { "cache-control": "public, max-age=3600" };

/** OpenID's rules allow no other kind of issuer. */
export function issuerPaths({ settings }: Cluster): string[] {
  return isPlainHttpsUrl(settings.serviceAccounts.issuers[0] ?? "") ? [DISCOVERY_PATH, KEYS_PATH] : [];
}

/** Lets other systems verify service-account tokens without asking about each. */
export function issuerRoutes(cluster: Cluster): Route[] {
  if (issuerPaths(cluster).length === 0) return [];
  const keys = () => cluster.shared(tokenKeyOf).publicKeys;
  const discovery = (): object => {
    const { serviceAccounts, advertise } = cluster.settings;
    return {
      issuer: serviceAccounts.issuers[0],
      jwks_uri: serviceAccounts.jwksUri ?? `https://${hostAndPort(advertise.address, advertise.port)}${KEYS_PATH}`,
      response_types_supported: ["id_token"],
      subject_types_supported: ["public"],
      id_token_signing_alg_values_supported: [...new Set(keys().map(({ alg }) => alg))].sort(),
    };
  };
  const show = (document: object, type: string) => answer(JSON.stringify(document), type, 200, CACHING);
  return [
    { method: "GET", path: DISCOVERY_PATH, serve: () => show(discovery(), "application/json") },
    { method: "GET", path: KEYS_PATH, serve: () => show({ keys: keys() }, "application/jwk-set+json") },
  ];
}
