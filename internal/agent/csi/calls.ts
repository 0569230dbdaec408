import { type Pod, SECRETS } from "../../api/generated/core-v1.ts";
import type { CSIDriverSpec } from "../../api/generated/storage-v1.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { messageOf } from "../../errors/inspect.ts";
import { GrpcError, isGrpcError } from "../../grpc/error.ts";
import type { StorageRequest, StorageUsage } from "../volumes/storage/types.ts";
import { PodTokens } from "../volumes/tokens.ts";
import type { CsiDrivers, Driver } from "./drivers.ts";
import { type CsiVolume, stagingPathOf, targetPathOf } from "./layout.ts";
import { CONTEXT_PREFIX, type CsiPlan, type SecretKey } from "./plan.ts";

export interface CallDeps extends InformerDeps {
  drivers: CsiDrivers;
  /** Ends with the kubelet. A pod's end cancels no call, since the driver might go on while its work is undone. */
  signal: AbortSignal;
}

export interface Publication {
  request: StorageRequest;
  volume: CsiVolume;
  plan: CsiPlan;
  settings: CSIDriverSpec | undefined;
  attachmentMetadata: Record<string, string>;
}

/** After any other failure the driver may have done the work, or may yet. */
export function isRefusal(error: unknown): boolean {
  const unclear = ["Canceled", "DeadlineExceeded", "Unavailable", "ResourceExhausted", "Aborted"] as const;
  return error instanceof GrpcError && !isGrpcError(error, ...unclear);
}

/** The calls for one volume of one pod. `prepare…` fetches what a call needs, and gives the call. */
export class VolumeCalls {
  readonly #deps: CallDeps;
  readonly #publication: Publication;
  readonly #tokens: PodTokens;
  readonly #common: { volumeId: string; stagingTargetPath: string };
  readonly targetPath: string;

  constructor(deps: CallDeps, publication: Publication) {
    const { request, volume, plan } = publication;
    this.#deps = deps;
    this.#publication = publication;
    this.#tokens = new PodTokens(deps.client, deps.clock);
    this.#common = { volumeId: volume.handle, stagingTargetPath: plan.stages ? stagingPathOf(volume) : "" };
    this.targetPath = targetPathOf(volume, request.pod.metadata.uid);
  }

  async prepareStage(signal: AbortSignal): Promise<() => Promise<unknown>> {
    const { plan, attachmentMetadata } = this.#publication;
    const driver = this.#driver();
    const request = {
      ...this.#common,
      publishContext: attachmentMetadata,
      volumeCapability: plan.volumeCapability,
      volumeContext: plan.stageContext,
      secrets: await this.#secret(plan.secrets.stage, signal),
    };
    return () => driver.call((node) => node.nodeStageVolume(request, this.#deps));
  }

  async preparePublish(signal: AbortSignal): Promise<() => Promise<unknown>> {
    const {
      plan,
      attachmentMetadata,
      request: { pod, readOnly },
    } = this.#publication;
    const driver = this.#driver();
    const request = {
      ...this.#common,
      targetPath: this.targetPath,
      readonly: readOnly,
      publishContext: attachmentMetadata,
      volumeCapability: plan.volumeCapability,
      volumeContext: { ...plan.publishContext, ...(await this.#tokenContext(pod, signal)) },
      secrets: await this.#secret(plan.secrets.publish, signal),
    };
    return () => driver.call((node) => node.nodePublishVolume(request, this.#deps));
  }

  async expand(requiredBytes: bigint, signal: AbortSignal): Promise<void> {
    const { volumeCapability, secrets } = this.#publication.plan;
    const request = {
      ...this.#common,
      volumePath: this.targetPath,
      capacityRange: { requiredBytes },
      volumeCapability,
      secrets: await this.#secret(secrets.expand, signal),
    };
    await this.#driver().call((node) => node.nodeExpandVolume(request, this.#deps));
  }

  async measure(signal: AbortSignal): Promise<StorageUsage> {
    const request = { ...this.#common, volumePath: this.targetPath };
    const { usage } = await this.#driver().call((node) => node.nodeGetVolumeStats(request, { signal }));
    const [bytes, inodes] = ["BYTES", "INODES"].map((unit) => usage.find((it) => it.unit === unit));
    // Clients read each figure as unsigned.
    const figure = (value: bigint | undefined) => (value === undefined ? undefined : Math.max(0, Number(value)));
    return {
      capacityBytes: figure(bytes?.total),
      availableBytes: figure(bytes?.available),
      usedBytes: figure(bytes?.used),
      inodes: figure(inodes?.total),
      inodesFree: figure(inodes?.available),
      inodesUsed: figure(inodes?.used),
    };
  }

  #driver(): Driver {
    return this.#deps.drivers.require(this.#publication.volume.driver);
  }

  async #secret(key: SecretKey | undefined, signal: AbortSignal): Promise<Record<string, string>> {
    if (!key?.name) return {};
    const { namespace, name } = key;
    const { data = {} } = await this.#deps.client.get(SECRETS, { namespace, name }, { signal }).catch((error) => {
      throw new Error(`cannot read the Secret ${namespace}/${name}: ${messageOf(error)}`, { cause: error });
    });
    return Object.fromEntries(
      Object.entries(data).map(([field, it]) => [field, Buffer.from(it ?? "", "base64").toString()]),
    );
  }

  async #tokenContext(pod: Pod, signal: AbortSignal): Promise<Record<string, string>> {
    const { tokenRequests = [] } = this.#publication.settings ?? {};
    if (tokenRequests.length === 0) return {};
    const tokens = tokenRequests.map(async (it) => [it.audience, await this.#tokens.statusOf(pod, it, signal)]);
    return {
      [`${CONTEXT_PREFIX}serviceAccount.tokens`]: JSON.stringify(Object.fromEntries(await Promise.all(tokens))),
    };
  }
}

export async function unpublish(deps: CallDeps, volume: CsiVolume, uid: string): Promise<void> {
  const request = { volumeId: volume.handle, targetPath: targetPathOf(volume, uid) };
  await deps.drivers.require(volume.driver).call((node) => node.nodeUnpublishVolume(request, deps).catch(unlessGone));
}

export async function unstage(deps: CallDeps, volume: CsiVolume): Promise<void> {
  const driver = deps.drivers.require(volume.driver);
  if (!driver.capabilities.has("STAGE_UNSTAGE_VOLUME")) return;
  const request = { volumeId: volume.handle, stagingTargetPath: stagingPathOf(volume) };
  await driver.call((node) => node.nodeUnstageVolume(request, deps).catch(unlessGone));
}

// A volume that its driver no longer knows must not keep a pod for ever. What is still mounted of it, the kubelet unmounts.
function unlessGone(error: unknown): void {
  if (!isGrpcError(error, "NotFound")) throw error;
}
