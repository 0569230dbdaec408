import { readFile } from "node:fs/promises";
import { CONFIG_MAPS } from "../../api/generated/core-v1.ts";
import { authenticatedUser } from "../../api/user.ts";
import { connectAll } from "../../client/http/connect.ts";
import { readKubeconfig } from "../../client/http/kubeconfig.ts";
import { Informer } from "../../client/informer.ts";
import type { Clock } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { selfSignedTls } from "../../pki/self-signed.ts";
import { TokenKey } from "../apiserver/authn/service-account-token-key.ts";
import { planComponents } from "./components.ts";
import { openComponents } from "./open.ts";

export interface DetachedDeps {
  config: ServerConfig;
  kubeconfig: string;
  clock: Clock;
  log: Logger;
}

const TOKEN_CONTROLLER = "serviceaccount-token-controller";
const KEY_SETTING = "--kube-controller-manager-arg service-account-private-key-file";

/** Runs the scheduler and the controllers on the API server that a kubeconfig names. It keeps nothing on disk. */
export async function runDetached(deps: DetachedDeps, signal: AbortSignal): Promise<void> {
  const { kubeconfig, clock, log } = deps;
  const endpoint = await readKubeconfig(kubeconfig);
  if (endpoint.ca === undefined && !deps.config.disabled.controllers) {
    throw new OperatorError(`cannot use the kubeconfig ${kubeconfig}: it has no certificate authority`, {
      fix: "add certificate-authority-data to its cluster: the controllers hand it to every pod",
    });
  }
  const tokenKey = await readTokenKey(deps.config.controllers.serviceAccountKeyFile);
  const config = tokenKey === undefined ? withoutTokenController(deps) : deps.config;
  const components = await planComponents({ config, clock, log, mayHaveRivals: true });
  const clientFor = connectAll(endpoint, clock);
  const tls = await selfSignedTls([config.node.name]);
  const credentials = {
    rootCa: endpoint.ca ?? "",
    signToken: (claims: object) => tokenKey?.sign(claims) ?? Promise.reject(new Error(`${KEY_SETTING} is not set`)),
  };
  await using opened = await openComponents(components, {
    clock,
    nodeName: config.node.name,
    clientFor,
    credentials,
    tls,
  });
  log.info("working for another API server", { url: endpoint.server });

  // The ports accept the client certificates that the API server does.
  const authentication = new Informer(
    { client: clientFor(authenticatedUser("proa"), "proa"), clock, log },
    CONFIG_MAPS,
    {
      namespace: "kube-system",
      fieldSelector: "metadata.name=extension-apiserver-authentication",
    },
  );
  authentication.subscribe(({ current }) => {
    const clientCa = current?.data?.["client-ca-file"] || tls.clientCa;
    for (const listener of opened.listeners) listener.replaceTls({ ...tls, clientCa });
  });
  const followers = opened.listeners.length > 0 ? [(running: AbortSignal) => authentication.run(running)] : [];
  await runAll([...opened.parts, ...followers], signal);
}

async function readTokenKey(path: string | undefined): Promise<TokenKey | undefined> {
  try {
    return path === undefined ? undefined : new TokenKey(await readFile(path, "utf8"));
  } catch (cause) {
    throw new OperatorError(`cannot use ${KEY_SETTING}=${path}: ${messageOf(cause)}`, {
      fix: "give the RSA or ECDSA key, in PEM, with which the API server signs tokens",
      cause,
    });
  }
}

function withoutTokenController({ config, log }: DetachedDeps): ServerConfig {
  const { switches } = config.controllers;
  if (config.disabled.controllers || !(switches.get(TOKEN_CONTROLLER) ?? switches.get("*"))) return config;
  log.warn(`Secrets for service accounts' tokens will not be filled in without ${KEY_SETTING}`);
  return {
    ...config,
    controllers: { ...config.controllers, switches: new Map(switches).set(TOKEN_CONTROLLER, false) },
  };
}
