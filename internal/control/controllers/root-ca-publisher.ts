import { CONFIG_MAPS, type ConfigMap, NAMESPACES } from "../../api/generated/core-v1.ts";
import { deepEqual } from "../../api/json.ts";
import type { Draft } from "../../api/object.ts";
import { isTerminating } from "../../api/owners.ts";
import { allSynced } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { ControllerContext } from "./context.ts";
import { unlessNamespaceIsGoing } from "./refusals.ts";

const NAME = "kube-root-ca.crt";
const DESCRIPTION_ANNOTATION = "kubernetes.io/description";
const DESCRIPTION = "The certificates with which pods verify the API server at its address inside the cluster.";

/** Keeps the cluster's CA in a ConfigMap of each namespace, where every pod's token volume looks for it. */
export async function runRootCaPublisher(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers, settings } = context;
  const namespaces = informers.of(NAMESPACES, { metadataOnly: true });
  const configMaps = informers.of(CONFIG_MAPS, { fieldSelector: `metadata.name=${NAME}` });
  const queue = new WorkQueue(context);
  namespaces.subscribe(({ object }) => queue.add(object.metadata.name));
  configMaps.subscribe(({ object }) => queue.add(object.metadata.namespace));
  await allSynced([namespaces, configMaps], signal);
  await queue.run(async (name) => {
    const namespace = namespaces.get(name);
    if (namespace === undefined || isTerminating(namespace)) return;
    const existing = configMaps.get({ namespace: name, name: NAME });
    const wanted = planRootCa(name, existing, settings.rootCa);
    if (wanted === undefined) return;
    if (existing === undefined) await unlessNamespaceIsGoing(client.create(CONFIG_MAPS, wanted, { signal }));
    else await client.update(CONFIG_MAPS, wanted, { signal });
  }, signal);
}

/** The ConfigMap to write, if any. */
export function planRootCa(
  namespace: string,
  existing: ConfigMap | undefined,
  rootCa: string,
): Draft<ConfigMap> | undefined {
  const data = { "ca.crt": rootCa };
  const annotations = existing?.metadata.annotations;
  if (deepEqual(existing?.data, data) && annotations?.[DESCRIPTION_ANNOTATION]) return undefined;
  const described = { ...annotations, [DESCRIPTION_ANNOTATION]: DESCRIPTION };
  return { ...existing, metadata: { ...existing?.metadata, namespace, name: NAME, annotations: described }, data };
}
