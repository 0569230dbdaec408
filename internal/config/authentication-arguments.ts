import {
  APISERVER_FLAG,
  type ApiServerSettings,
  clashError,
  type NamedFile,
  needsError,
  readChoice,
  unsupported,
} from "./apiserver-settings.ts";
import { badValue, readDelay, readSwitch, splitPair } from "./values.ts";

export interface AuthenticationArguments {
  /** Undefined where it was not given, since a configuration file may then say. */
  allowsAnonymous: boolean | undefined;
  tokenFile: NamedFile | undefined;
  configFile: NamedFile | undefined;
  oidc: OidcArguments | undefined;
  webhook: { kubeconfig: NamedFile; version: ReviewVersion; ttlMs: number } | undefined;
  frontProxy: FrontProxyArguments;
}

export interface OidcArguments {
  issuerUrl: string;
  clientId: string;
  caFile: NamedFile | undefined;
  usernameClaim: string;
  usernamePrefix: string;
  groupsClaim: string | undefined;
  groupsPrefix: string;
  requiredClaims: [claim: string, value: string][];
  algorithms: string[];
}

export interface FrontProxyArguments {
  /** In place of the cluster's `request-header-ca`. */
  caFile: NamedFile | undefined;
  /** Empty for any. */
  allowedNames: string[];
  /** In lower case. */
  headers: Record<"username" | "uid" | "groups" | "extraPrefixes", string[]>;
}

export interface ServiceAccountArguments {
  /** The first signs. */
  issuers: string[];
  audiences: string[] | undefined;
  /** Further keys, which only verify. */
  keyFiles: NamedFile[];
  jwksUri: string | undefined;
  maxSeconds: number;
  extendsExpiry: boolean;
}

export const REVIEW_VERSIONS = ["v1", "v1beta1"] as const;
export type ReviewVersion = (typeof REVIEW_VERSIONS)[number];

export const JWT_ALGORITHMS = ["RS", "ES", "PS"].flatMap((family) => [256, 384, 512].map((bits) => family + bits));
export const AUTH_PROXY_NAME = "system:auth-proxy";

export function readAuthenticationArguments(settings: ApiServerSettings): AuthenticationArguments {
  if (settings.one("enable-bootstrap-token-auth", readSwitch) === false) {
    throw unsupported("enable-bootstrap-token-auth=false", "delete the bootstrap tokens instead");
  }
  const [configFile, oidc] = [settings.file("authentication-config"), readOidc(settings)];
  if (configFile && oidc) throw clashError("authentication-config", "oidc-issuer-url");
  const kubeconfig = settings.file("authentication-token-webhook-config-file");
  const version = settings.choice("authentication-token-webhook-version", REVIEW_VERSIONS) ?? "v1beta1";
  const ttlMs = settings.one("authentication-token-webhook-cache-ttl", readDelay) ?? 120_000;
  const headers = (name: string, usual: string[]): string[] =>
    (settings.list(`requestheader-${name}`) ?? usual).map((header) => header.toLowerCase());
  return {
    allowsAnonymous: settings.one("anonymous-auth", readSwitch),
    tokenFile: settings.file("token-auth-file"),
    configFile,
    oidc,
    webhook: kubeconfig && { kubeconfig, version, ttlMs },
    frontProxy: {
      caFile: settings.file("requestheader-client-ca-file"),
      allowedNames:
        settings.list("requestheader-allowed-names") ??
        (settings.file("requestheader-client-ca-file") ? [] : [AUTH_PROXY_NAME]),
      headers: {
        username: headers("username-headers", ["X-Remote-User"]),
        uid: headers("uid-headers", []),
        groups: headers("group-headers", ["X-Remote-Group"]),
        extraPrefixes: headers("extra-headers-prefix", ["X-Remote-Extra-"]),
      },
    },
  };
}

export function readServiceAccountArguments(settings: ApiServerSettings): ServiceAccountArguments {
  if (settings.one("service-account-lookup", readSwitch) === false) {
    throw unsupported("service-account-lookup=false", "a token always ends with its Secret");
  }
  const maxMs = settings.one("service-account-max-token-expiration", (flag, text) => {
    const delayMs = readDelay(flag, text);
    if (delayMs === 0 || delayMs >= 3_600_000) return delayMs;
    throw badValue(flag, text, "give 1h or more");
  });
  return {
    issuers: settings.texts("service-account-issuer").filter(Boolean),
    audiences: settings.list("api-audiences"),
    keyFiles: settings.files("service-account-key-file"),
    jwksUri: settings.one("service-account-jwks-uri", readHttpsUrl),
    maxSeconds: maxMs ? Math.floor(maxMs / 1000) : Infinity,
    extendsExpiry: settings.one("service-account-extend-token-expiration", readSwitch) ?? true,
  };
}

function readOidc(settings: ApiServerSettings): OidcArguments | undefined {
  const [issuerUrl, clientId] = [settings.one("oidc-issuer-url", readHttpsUrl), settings.text("oidc-client-id")];
  const [given] = settings.givenWith("oidc-");
  if (given === undefined) return undefined;
  if (issuerUrl === undefined) throw needsError(given, "oidc-issuer-url");
  if (!clientId) throw needsError("oidc-issuer-url", "oidc-client-id");
  const usernameClaim = settings.text("oidc-username-claim") || "sub";
  // Without a prefix, the provider's users could take names that mean something here. An address cannot.
  const prefix = settings.text("oidc-username-prefix") || (usernameClaim === "email" ? "-" : `${issuerUrl}#`);
  return {
    issuerUrl,
    clientId,
    caFile: settings.file("oidc-ca-file"),
    usernameClaim,
    usernamePrefix: prefix === "-" ? "" : prefix,
    groupsClaim: settings.text("oidc-groups-claim") || undefined,
    groupsPrefix: settings.text("oidc-groups-prefix") ?? "",
    requiredClaims: settings.texts("oidc-required-claim").map((text) => {
      const [claim, value] = splitPair(text);
      if (claim !== "" && value !== undefined) return [claim.trim(), value.trim()];
      throw badValue(`${APISERVER_FLAG} oidc-required-claim`, text, "give CLAIM=VALUE");
    }),
    algorithms: (settings.list("oidc-signing-algs") ?? ["RS256"]).map((text) =>
      readChoice(`${APISERVER_FLAG} oidc-signing-algs`, text, JWT_ALGORITHMS),
    ),
  };
}

export function isPlainHttpsUrl(text: string): boolean {
  const url = URL.parse(text);
  return url?.protocol === "https:" && url.username + url.password + url.search + url.hash === "";
}

function readHttpsUrl(flag: string, text: string): string {
  if (isPlainHttpsUrl(text)) return text;
  throw badValue(flag, text, "give an https:// URL with no user, query or fragment");
}
