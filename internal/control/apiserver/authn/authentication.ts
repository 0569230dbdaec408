import type { KeyObject } from "node:crypto";
import type { User } from "../../../api/user.ts";
import type { Clock } from "../../../clock/clock.ts";
import { APISERVER_FLAG, clashError, type NamedFile } from "../../../config/apiserver-settings.ts";
import type { AuthenticationArguments, FrontProxyArguments } from "../../../config/authentication-arguments.ts";
import { type FollowedFile, loadFile } from "../../../config/follow-file.ts";
import { readAuthorityFile, readPublicKeyFile } from "../../../config/pem-files.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import type { Logger } from "../../../log/logger.ts";
import { parseCertificates } from "../../../pki/credential.ts";
import type { ClusterSettings } from "../cluster.ts";
import type { Anchors } from "./certificate.ts";
import type { TokenWebhook } from "./token-webhook.ts";

/** The ways in that the operator has set up. A changed configuration file replaces its fields. */
export interface Authentication {
  anchors: Anchors;
  /** In PEM: every CA whose certificates a client may show. */
  acceptedCas: string;
  frontProxy: FrontProxyArguments;
  anonymousPaths: "all" | readonly string[];
  /** They verify service-account tokens, beside the one that signs. */
  formerKeys: KeyObject[];
  tokenFile?(token: string): User | undefined;
  oidc?(token: string): Promise<User | undefined>;
  webhook?: TokenWebhook;
  followed?: FollowedFile;
}

interface Deps {
  settings: ClusterSettings;
  clock: Clock;
  log: Logger;
}

/** Reads every file that the settings name. Each way's code loads only if it is used. */
export async function loadAuthentication(given: AuthenticationArguments, deps: Deps): Promise<Authentication> {
  const { frontProxy, tokenFile, webhook, oidc, configFile } = given;
  const { credentials, serviceAccounts } = deps.settings;
  const proxyCa = frontProxy.caFile ? await readAuthorityFile(frontProxy.caFile) : credentials.requestHeaderCa;
  // The cluster's own may be followed by a root that it shares with the client CA, whose users are no proxies.
  const proxyAnchors = parseCertificates(proxyCa).slice(0, frontProxy.caFile ? undefined : 1);
  const clientAnchors = parseCertificates(credentials.clientCa);
  const isShared = proxyAnchors.some((proxy) => clientAnchors.some(({ raw }) => raw.equals(proxy.raw)));
  if (isShared && frontProxy.allowedNames.length === 0) {
    throw new OperatorError(
      "the front proxy's CA also signs users' certificates, so any user could pose as any other",
      {
        fix: `give the proxy a CA of its own, or set ${APISERVER_FLAG} requestheader-allowed-names`,
      },
    );
  }
  const authentication: Authentication = {
    anchors: { client: clientAnchors, frontProxy: proxyAnchors },
    acceptedCas: `${credentials.clientCa}\n${proxyCa}`,
    frontProxy,
    anonymousPaths: given.allowsAnonymous === false ? [] : "all",
    formerKeys: (await Promise.all(serviceAccounts.keyFiles.map(readPublicKeyFile))).flat(),
    tokenFile: tokenFile && (await (await import("./token-file.ts")).loadTokenFile(tokenFile)),
    webhook: webhook && (await (await import("./token-webhook.ts")).openTokenWebhook(webhook, deps)),
  };
  if (oidc !== undefined) {
    const { issuerOfFlags } = await import("./oidc/settings.ts");
    authentication.oidc = (await import("./oidc/oidc.ts")).createOidc([await issuerOfFlags(oidc)], deps);
  }
  if (configFile !== undefined) {
    const load = async () => void Object.assign(authentication, await readConfiguration(configFile, given, deps));
    authentication.followed = await loadFile(configFile.path, load);
  }
  return authentication;
}

async function readConfiguration(
  file: NamedFile,
  { allowsAnonymous }: AuthenticationArguments,
  deps: Deps,
): Promise<Pick<Authentication, "oidc" | "anonymousPaths">> {
  const { readAuthenticationConfiguration } = await import("./oidc/settings.ts");
  const { issuers, anonymousPaths } = await readAuthenticationConfiguration(
    file,
    deps.settings.serviceAccounts.issuers,
  );
  if (anonymousPaths !== undefined && allowsAnonymous !== undefined) {
    throw clashError("anonymous-auth", `"anonymous" in ${file.path}`);
  }
  return {
    oidc: (await import("./oidc/oidc.ts")).createOidc(issuers, deps),
    anonymousPaths: anonymousPaths ?? (allowsAnonymous === false ? [] : "all"),
  };
}
