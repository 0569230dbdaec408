import { INGRESS_SERVICE } from "../../api/built-ins.ts";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../api/generated/apiextensions-v1.ts";
import { SERVICES } from "../../api/generated/core-v1.ts";
import { INGRESS_CLASSES, INGRESSES } from "../../api/generated/networking-v1.ts";
import { ignoring } from "../../api/status.ts";
import type { Client } from "../../client/client.ts";
import { type InformerDeps, Informers } from "../../client/informer.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { retry } from "../../lifecycle/run.ts";
import { CLASS_NAME, DEFAULT_CLASS_ANNOTATION, GATEWAY_GROUP, INGRESS_CONTROLLER } from "./names.ts";

export interface RoutingDeps extends InformerDeps {
  config: ServerConfig;
  /** Has every right. It only sets up the ingress's namespace. */
  serverClient: Client;
}

/** The server's half of the built-in ingress. Until a cluster has a use for it, it is an IngressClass and three watches. */
export async function runRouting(deps: RoutingDeps, signal: AbortSignal): Promise<void> {
  const { config } = deps;
  if (![INGRESSES, INGRESS_CLASSES, CUSTOM_RESOURCE_DEFINITIONS].every(config.apiServer.isEnabled)) return;
  await retry(() => ensureClass(deps, signal), { ...deps, failure: "cannot set up the IngressClass", signal });
  const informers = new Informers(deps, signal);
  const any = (): boolean => true;
  const uses = [informers.of(SERVICES, { namespace: INGRESS_SERVICE.namespace }).until(any, signal)];
  if (!config.disabled.ingress) {
    const definitions = informers.of(CUSTOM_RESOURCE_DEFINITIONS, { metadataOnly: true });
    uses.push(definitions.until(({ metadata }) => metadata.name.endsWith(`.${GATEWAY_GROUP}`), signal));
    uses.push(informers.of(INGRESSES).until(any, signal));
  }
  await Promise.race(uses);
  await (await import("./controller.ts")).runRoutingController(deps, informers, signal);
}

async function ensureClass({ client, config }: RoutingDeps, signal: AbortSignal): Promise<void> {
  const key = { name: CLASS_NAME };
  const existing = await ignoring("NotFound", client.get(INGRESS_CLASSES, key, { signal }));
  if (config.disabled.ingress) {
    if (existing?.spec.controller === INGRESS_CONTROLLER) await client.delete(INGRESS_CLASSES, key, { signal });
  } else if (existing === undefined) {
    const metadata = { ...key, annotations: { [DEFAULT_CLASS_ANNOTATION]: "true" } };
    await client.create(INGRESS_CLASSES, { metadata, spec: { controller: INGRESS_CONTROLLER } }, { signal });
  }
}
