import { isConditionTrue } from "../../../api/conditions.ts";
import { CUSTOM_RESOURCE_DEFINITIONS, type CustomResourceDefinition } from "../../../api/generated/apiextensions-v1.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { Informer, type InformerDeps } from "../../../client/informer.ts";
import { GATEWAY_GROUP } from "../names.ts";
import type { GatewayObjects } from "./types.ts";

export type Plural = keyof GatewayObjects;

const PLURALS: Plural[] = [
  "gatewayclasses",
  "gateways",
  "httproutes",
  "grpcroutes",
  "referencegrants",
  "backendtlspolicies",
];
const LIST_WAIT_MS = 10_000;

interface Watched {
  version: string;
  resource?: Resource;
  informer?: Informer<KubeObject>;
  stop: AbortController;
}

/** Watches those of the Gateway API's kinds whose CRDs are installed, as they come and go. */
export class GatewayKinds {
  readonly #deps: InformerDeps;
  readonly #definitions: Informer<CustomResourceDefinition>;
  readonly #onChange: () => void;
  readonly #watched = new Map<Plural, Watched>();

  constructor(deps: InformerDeps, definitions: Informer<CustomResourceDefinition>, onChange: () => void) {
    this.#deps = deps;
    this.#definitions = definitions;
    this.#onChange = onChange;
    definitions.subscribe(({ object }) => object.metadata.name.endsWith(`.${GATEWAY_GROUP}`) && onChange());
  }

  resourceOf(plural: Plural): Resource | undefined {
    return this.#watched.get(plural)?.resource;
  }

  /** Never half a list, which would take routes away. */
  async read(signal: AbortSignal): Promise<GatewayObjects> {
    for (const plural of PLURALS) await this.#follow(plural, signal);
    const lists = PLURALS.map((plural) => [plural, this.#watched.get(plural)?.informer?.list() ?? []]);
    return Object.fromEntries(lists);
  }

  async #follow(plural: Plural, signal: AbortSignal): Promise<void> {
    const name = `${plural}.${GATEWAY_GROUP}`;
    const version = this.#definitions.get(name)?.metadata.resourceVersion ?? "";
    let watched = this.#watched.get(plural);
    if (watched?.version !== version) {
      const definition =
        version &&
        (await ignoring("NotFound", this.#deps.client.get(CUSTOM_RESOURCE_DEFINITIONS, { name }, { signal })));
      const resource = definition ? servedResourceOf(definition) : undefined;
      watched?.stop.abort();
      watched = {
        version,
        resource,
        informer: resource && new Informer(this.#deps, resource),
        stop: new AbortController(),
      };
      watched.informer?.subscribe(this.#onChange);
      void watched.informer?.run(AbortSignal.any([signal, watched.stop.signal]));
      this.#watched.set(plural, watched);
    }
    // Its definition may go meanwhile, and the next try sees that.
    await watched.informer?.synced(AbortSignal.any([signal, AbortSignal.timeout(LIST_WAIT_MS)]));
  }
}

function servedResourceOf({ spec, status }: CustomResourceDefinition): Resource | undefined {
  const served = (spec.versions ?? []).filter((it) => it.served).map(({ name }) => name);
  const version = ["v1", "v1beta1"].find((it) => served.includes(it)) ?? served.at(-1);
  if (version === undefined || !isConditionTrue(status.conditions, "Established")) return undefined;
  return {
    group: spec.group,
    version,
    plural: spec.names.plural,
    kind: spec.names.kind,
    namespaced: spec.scope === "Namespaced",
  };
}
