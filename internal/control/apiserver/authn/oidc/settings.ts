import { qualifiedNameErrors } from "../../../../api/names.ts";
import type { NamedFile } from "../../../../config/apiserver-settings.ts";
import { isPlainHttpsUrl, JWT_ALGORITHMS, type OidcArguments } from "../../../../config/authentication-arguments.ts";
import { DocumentFault, oneOf, readDocument, required, type Shaped } from "../../../../config/document.ts";
import { readAuthorityFile } from "../../../../config/pem-files.ts";
import { parseCertificates } from "../../../../pki/credential.ts";
import { CLAIM_RULES, type ClaimMapper, compileClaimMapper } from "./claims.ts";

/** An identity provider whose tokens are believed. */
export interface Issuer {
  url: string;
  discoveryUrl: string;
  /** In PEM. The machine's roots if unset. */
  ca: string | undefined;
  audiences: readonly string[];
  algorithms: string[];
  userOf: ClaimMapper;
}

const JWT = {
  issuer: {
    url: "string",
    discoveryURL: "string",
    certificateAuthority: "string",
    audiences: ["string"],
    audienceMatchPolicy: "string",
  },
  ...CLAIM_RULES,
} as const;

const DOCUMENT = {
  kind: "AuthenticationConfiguration",
  apiVersions: ["v1", "v1beta1", "v1alpha1"].map((version) => `apiserver.config.k8s.io/${version}`),
  shape: { jwt: [JWT], anonymous: { enabled: "boolean", conditions: [{ path: "string" }] } },
} as const;

export async function issuerOfFlags(flags: OidcArguments): Promise<Issuer> {
  const { issuerUrl: url, groupsClaim } = flags;
  const userOf = await compileClaimMapper("", {
    claimValidationRules: flags.requiredClaims.map(([claim, requiredValue]) => ({ claim, requiredValue })),
    claimMappings: {
      username: { claim: flags.usernameClaim, prefix: flags.usernamePrefix },
      groups: groupsClaim === undefined ? undefined : { claim: groupsClaim, prefix: flags.groupsPrefix },
    },
  });
  const ca = flags.caFile && (await readAuthorityFile(flags.caFile));
  return {
    url,
    discoveryUrl: discoveryUrlOf(url),
    ca,
    audiences: [flags.clientId],
    algorithms: flags.algorithms,
    userOf,
  };
}

export function readAuthenticationConfiguration(
  file: NamedFile,
  ownIssuers: readonly string[],
): Promise<{ issuers: Issuer[]; anonymousPaths: "all" | string[] | undefined }> {
  return readDocument(file, DOCUMENT, async ({ jwt = [], anonymous }) => {
    const issuers: Issuer[] = [];
    for (const [index, settings] of jwt.entries()) {
      const issuer = await issuerOf(`jwt[${index}]`, settings);
      if (ownIssuers.includes(issuer.url) || issuers.some(({ url }) => url === issuer.url)) {
        throw new DocumentFault(
          `jwt[${index}].issuer.url`,
          "is already that of another issuer, or of service accounts",
        );
      }
      issuers.push(issuer);
    }
    const paths = (anonymous?.conditions ?? []).map(({ path }) => required("anonymous.conditions[].path", path));
    if (paths.length > 0 && !anonymous?.enabled) throw new DocumentFault("anonymous.conditions", "needs enabled: true");
    return { issuers, anonymousPaths: anonymous && (anonymous.enabled && paths.length === 0 ? "all" : paths) };
  });
}

async function issuerOf(place: string, { issuer = {}, ...rules }: Shaped<typeof JWT>): Promise<Issuer> {
  const at = (field: string): string => `${place}.issuer.${field}`;
  const url = required(at("url"), issuer.url);
  const discoveryUrl = issuer.discoveryURL || discoveryUrlOf(url);
  for (const [field, text] of Object.entries({ url, discoveryURL: discoveryUrl })) {
    if (!isPlainHttpsUrl(text)) throw new DocumentFault(at(field), "must be https://, with no user, query or fragment");
  }
  const audiences = required(at("audiences"), issuer.audiences);
  if (audiences.length > 1 || issuer.audienceMatchPolicy) {
    oneOf(at("audienceMatchPolicy"), issuer.audienceMatchPolicy, ["MatchAny"]);
  }
  const ca = issuer.certificateAuthority || undefined;
  if (ca !== undefined && parseCertificates(ca).length === 0) {
    throw new DocumentFault(at("certificateAuthority"), "must hold certificates in PEM");
  }
  for (const { key = "" } of rules.claimMappings?.extra ?? []) checkExtraKey(`${place}.claimMappings.extra`, key);
  const userOf = await compileClaimMapper(`${place}.`, rules);
  return { url, discoveryUrl, ca, audiences, algorithms: JWT_ALGORITHMS, userOf };
}

// Kubernetes's own keys say which pod or node a token is bound to, and no provider may claim that.
function checkExtraKey(place: string, key: string): void {
  const [domain = "", ...path] = key.split("/");
  const isReserved = /(?:^|\.)(?:k8s|kubernetes)\.io$/.test(domain);
  if (isReserved || !path.join("") || key !== key.toLowerCase() || qualifiedNameErrors(`${domain}/a`).length > 0) {
    throw new DocumentFault(place, `cannot have the key ${JSON.stringify(key)}: write one such as example.com/team`);
  }
}

function discoveryUrlOf(issuerUrl: string): string {
  return `${issuerUrl.replace(/\/$/, "")}/.well-known/openid-configuration`;
}
