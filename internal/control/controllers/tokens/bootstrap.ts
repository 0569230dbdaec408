import { createHmac } from "node:crypto";
import { BOOTSTRAP_SECRETS, type BootstrapToken, bootstrapTokenIn, expiryOf } from "../../../api/bootstrap-token.ts";
import { CONFIG_MAPS, SECRETS } from "../../../api/generated/core-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { allSynced } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";

const CLUSTER_INFO = { namespace: "kube-public", name: "cluster-info" };
const SIGNATURE_PREFIX = "jws-kubeconfig-";
// The wall clock can step while a timer waits.
const MAX_WAIT_MS = 3_600_000;

/** Signs `cluster-info` with each token, so that whoever holds one can trust it. */
export async function runBootstrapSigner(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers, clock } = context;
  const secrets = informers.of(SECRETS, BOOTSTRAP_SECRETS);
  const configMaps = informers.of(CONFIG_MAPS, {
    namespace: CLUSTER_INFO.namespace,
    fieldSelector: `metadata.name=${CLUSTER_INFO.name}`,
  });
  const queue = new WorkQueue(context);
  for (const informer of [secrets, configMaps]) informer.subscribe(() => queue.add(CLUSTER_INFO.name));
  await allSynced([secrets, configMaps], signal);
  await queue.run(async () => {
    const info = configMaps.get(CLUSTER_INFO);
    const content = info?.data?.kubeconfig;
    if (info === undefined || content === undefined) return;
    const tokens = secrets.list().flatMap((secret) => bootstrapTokenIn(secret) ?? []);
    const signers = tokens.filter(({ usages, expiresMs }) => usages.includes("signing") && expiresMs > clock.nowMs());
    const data = Object.fromEntries([
      ...Object.entries(info.data ?? {}).filter(([key]) => !key.startsWith(SIGNATURE_PREFIX)),
      ...signers.map((token) => [SIGNATURE_PREFIX + token.id, detachedSignature(content, token)]),
    ]);
    if (!deepEqual(data, info.data)) await client.update(CONFIG_MAPS, { ...info, data }, { signal });
  }, signal);
}

export function runBootstrapTokenCleaner(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers, clock } = context;
  const secrets = informers.of(SECRETS, BOOTSTRAP_SECRETS);
  const queue = new WorkQueue(context);
  secrets.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  return queue.run(async (key) => {
    const secret = secrets.get(key);
    const delayMs = secret === undefined ? Infinity : expiryOf(secret) - clock.nowMs();
    if (secret === undefined || delayMs === Infinity) return void queue.cancelDelay(key);
    if (delayMs > 0) return { requeueAfterMs: Math.min(delayMs, MAX_WAIT_MS) };
    const { uid, resourceVersion } = secret.metadata;
    await ignoring(
      "NotFound",
      client.delete(SECRETS, secret.metadata, { preconditions: { uid, resourceVersion }, signal }),
    );
  }, signal);
}

function detachedSignature(content: string, { id, secret }: BootstrapToken): string {
  const [header, payload] = [JSON.stringify({ alg: "HS256", kid: id }), content].map((it) =>
    Buffer.from(it).toString("base64url"),
  );
  return `${header}..${createHmac("sha256", secret).update(`${header}.${payload}`).digest("base64url")}`;
}
