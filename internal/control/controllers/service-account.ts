import { NAMESPACES, SERVICE_ACCOUNTS } from "../../api/generated/core-v1.ts";
import { isTerminating } from "../../api/owners.ts";
import { allSynced } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { ControllerContext } from "./context.ts";
import { unlessNamespaceIsGoing } from "./refusals.ts";

const NAME = "default";

/** Keeps a ServiceAccount named `default` in each namespace: pods that name no account are refused without it. */
export async function runDefaultServiceAccounts(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers } = context;
  const namespaces = informers.of(NAMESPACES, { metadataOnly: true });
  const accounts = informers.of(SERVICE_ACCOUNTS, { metadataOnly: true, fieldSelector: `metadata.name=${NAME}` });
  const queue = new WorkQueue(context);
  namespaces.subscribe(({ object }) => queue.add(object.metadata.name));
  accounts.subscribe(({ object }) => queue.add(object.metadata.namespace));
  await allSynced([namespaces, accounts], signal);
  await queue.run(async (name) => {
    const namespace = namespaces.get(name);
    const metadata = { namespace: name, name: NAME };
    if (namespace === undefined || isTerminating(namespace) || accounts.get(metadata) !== undefined) return;
    await unlessNamespaceIsGoing(client.create(SERVICE_ACCOUNTS, { metadata }, { signal }));
  }, signal);
}
