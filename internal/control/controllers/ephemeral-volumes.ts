import { PERSISTENT_VOLUME_CLAIMS, PODS, type Pod, type Volume } from "../../api/generated/core-v1.ts";
import { keyText } from "../../api/object.ts";
import { controllerReference, isTerminating } from "../../api/owners.ts";
import { isOwnedByPod, notOwnedMessage } from "../../api/pod-claims.ts";
import { hasReason } from "../../api/status.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import { allSynced } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { messageOf } from "../../errors/inspect.ts";
import { allEnded } from "../../lifecycle/run.ts";
import type { Controller } from "./context.ts";
import { podsByClaim } from "./pods/by-claim.ts";
import { unlessNamespaceIsGoing } from "./refusals.ts";

/** Makes a claim for each `ephemeral` volume. The pod owns it, so the garbage collector deletes it after the pod. */
export const runEphemeralVolumes: Controller = async (context, signal) => {
  const { client, informers } = context;
  const [pods, claims] = [informers.of(PODS), informers.of(PERSISTENT_VOLUME_CLAIMS)];
  const podsUsing = podsByClaim(pods);
  const events = new EventRecorder(context, { component: "ephemeral_volume" }, signal);
  const queue = new WorkQueue(context);
  pods.subscribe(({ old, current }) => {
    if (!old && current?.spec.volumes?.some(({ ephemeral }) => ephemeral)) queue.add(keyText(current.metadata));
  });
  claims.subscribe(({ old, current, object }) => {
    if (old && current) return;
    for (const pod of podsUsing(keyText(object.metadata))) queue.add(keyText(pod.metadata));
  });

  async function ensureClaim(pod: Pod, { name, ephemeral }: Volume): Promise<void> {
    const template = ephemeral?.volumeClaimTemplate;
    if (!template) return;
    const warn = (why: string): void => {
      const message = `ephemeral volume ${name}: ${why}`;
      events.record(referenceTo(PODS, pod), { type: "Warning", reason: "FailedBinding", message });
    };
    const key = { namespace: pod.metadata.namespace, name: `${pod.metadata.name}-${name}` };
    const existing = claims.get(key);
    if (existing !== undefined) return isOwnedByPod(existing, pod) ? undefined : warn(notOwnedMessage(existing, pod));
    const { labels, annotations } = template.metadata;
    const metadata = { ...key, labels, annotations, ownerReferences: [controllerReference(PODS, pod)] };
    try {
      await unlessNamespaceIsGoing(
        client.create(PERSISTENT_VOLUME_CLAIMS, { metadata, spec: template.spec }, { signal }),
      );
    } catch (error) {
      if (!hasReason(error, "AlreadyExists")) warn(messageOf(error));
      throw error;
    }
  }

  await allSynced([pods, claims], signal);
  await queue.run(async (key) => {
    const pod = pods.get(key);
    if (pod === undefined || isTerminating(pod)) return;
    await allEnded((pod.spec.volumes ?? []).map((volume) => ensureClaim(pod, volume)));
  }, signal);
};
