import { Hono } from "hono";
import { isPlainHttpsUrl } from "../../../config/authentication-arguments.ts";
import { hostAndPort } from "../../../net/ip.ts";
import { tokenKeyOf } from "../authn/service-account-token-key.ts";
import type { Cluster } from "../cluster.ts";
import { answer, type Routing } from "./context.ts";

const [DISCOVERY_PATH, KEYS_PATH] = ["/.well-known/openid-configuration", "/openid/v1/jwks"];
const CACHING = { "cache-control": "public, max-age=3600" };

/** OpenID's rules allow no other kind of issuer. */
export function issuerPaths({ settings }: Cluster): string[] {
  return isPlainHttpsUrl(settings.serviceAccounts.issuers[0] ?? "") ? [DISCOVERY_PATH, KEYS_PATH] : [];
}

/** Lets other systems verify service-account tokens without asking about each. */
export function issuerRoutes(cluster: Cluster): Hono<Routing> {
  const app = new Hono<Routing>();
  if (issuerPaths(cluster).length === 0) return app;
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
  return app
    .get(DISCOVERY_PATH, () => answer(JSON.stringify(discovery()), "application/json", 200, CACHING))
    .get(KEYS_PATH, () => answer(JSON.stringify({ keys: keys() }), "application/jwk-set+json", 200, CACHING));
}
