import { consumersWith, hasRoomFor, isReservedForPod } from "../../../api/device-claims.ts";
import { PODS, type Pod, type PodResourceClaim } from "../../../api/generated/core-v1.ts";
import { RESOURCE_CLAIM_TEMPLATES, RESOURCE_CLAIMS } from "../../../api/generated/resource-v1.ts";
import { keyText, oldestFirst } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { deviceClaimsOf, isOwnedByPod, notOwnedMessage } from "../../../api/pod-claims.ts";
import { ignoring } from "../../../api/status.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Controller } from "../context.ts";
import { isNamespaceGoing } from "../refusals.ts";
import { claimFromTemplate, isDone, POD_CLAIM_NAME } from "./plan.ts";

/** Makes pods' ResourceClaims from templates, and reserves allocated ones for pods that no scheduler placed. */
export const runPodClaims: Controller = async (context, signal) => {
  const { client, informers } = context;
  const [pods, claims] = [informers.of(PODS), informers.of(RESOURCE_CLAIMS)];
  const templates = informers.of(RESOURCE_CLAIM_TEMPLATES);
  const podsOfClaim = pods.index((pod) => deviceClaimsOf(pod).map(keyText));
  const podsOfTemplate = pods.index(({ metadata, spec }) =>
    (spec.resourceClaims ?? []).map((entry) => `${metadata.namespace}/${entry.resourceClaimTemplateName ?? ""}`),
  );
  const events = new EventRecorder(context, { component: "resource_claim" }, signal);
  const queue = new WorkQueue(context);
  const addPods = (list: Pod[]): void => {
    for (const { metadata } of list) queue.add(keyText(metadata));
  };
  pods.subscribe(({ current }) => current?.spec.resourceClaims && addPods([current]));
  claims.subscribe(({ object }) => addPods(podsOfClaim(keyText(object.metadata))));
  templates.subscribe(({ object }) => addPods(podsOfTemplate(keyText(object.metadata))));

  async function ensureClaim(pod: Pod, { name, resourceClaimTemplateName }: PodResourceClaim): Promise<void> {
    if (!resourceClaimTemplateName) return;
    const { namespace, uid } = pod.metadata;
    const warn = (why: string): void => {
      const message = `PodResourceClaim ${name}: ${why}`;
      events.record(referenceTo(PODS, pod), { type: "Warning", reason: "FailedResourceClaimCreation", message });
    };
    const recorded = pod.status.resourceClaimStatuses?.find((made) => made.name === name);
    // An entry without a claim's name says that none is needed.
    if (recorded && !recorded.resourceClaimName) return;
    const cached = claims.get({ namespace, name: recorded?.resourceClaimName ?? "" });
    if (cached !== undefined) return isOwnedByPod(cached, pod) ? undefined : warn(notOwnedMessage(cached, pod));

    // Names are random, so only the server can say whether an earlier attempt made one.
    const { items } = await client.list(RESOURCE_CLAIMS, { namespace, metadataOnly: true, signal });
    const own = items.filter((it) => isOwnedByPod(it, pod) && it.metadata.annotations?.[POD_CLAIM_NAME] === name);
    if (own.some(({ metadata }) => metadata.name === recorded?.resourceClaimName)) return;
    let [claim] = own.sort(oldestFirst);
    if (claim === undefined) {
      // The claim may be missing because its pod has ended, and the cache has yet to show that.
      const live = await ignoring("NotFound", client.get(PODS, pod.metadata, { signal }));
      if (live?.metadata.uid !== uid || !needsClaims(live)) return;
      const template = templates.get({ namespace, name: resourceClaimTemplateName });
      if (template === undefined) return warn(`resource claim template "${resourceClaimTemplateName}" not found`);
      try {
        claim = await client.create(RESOURCE_CLAIMS, claimFromTemplate(pod, name, template), { signal });
      } catch (error) {
        if (isNamespaceGoing(error)) return;
        warn(messageOf(error));
        throw error;
      }
    }
    const body = {
      metadata: { uid },
      status: { resourceClaimStatuses: [{ name, resourceClaimName: claim.metadata.name }] },
    };
    await client.patch(PODS, pod.metadata, { type: "strategic", body }, { subresource: "status", signal });
  }

  async function reserveClaims(pod: Pod): Promise<void> {
    for (const use of deviceClaimsOf(pod)) {
      const claim = claims.get(use);
      if (!claim?.status.allocation || isTerminating(claim) || (use.isGenerated && !isOwnedByPod(claim, pod))) continue;
      if (isReservedForPod(claim, pod) || !hasRoomFor(claim, pod)) continue;
      const status = { ...claim.status, reservedFor: consumersWith(claim, pod) };
      await client.update(RESOURCE_CLAIMS, { ...claim, status }, { subresource: "status", signal });
    }
  }

  await allSynced([pods, claims, templates], signal);
  await queue.run(async (key) => {
    const pod = pods.get(key);
    if (pod === undefined || !needsClaims(pod)) return;
    for (const entry of pod.spec.resourceClaims ?? []) await ensureClaim(pod, entry);
    if (pod.spec.nodeName) await reserveClaims(pod);
  }, signal);
};

function needsClaims(pod: Pod): boolean {
  return !isDone(pod) && !isTerminating(pod);
}
