import type { Volume } from "../../api/generated/core-v1.ts";
import { CSI_DRIVERS } from "../../api/generated/storage-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { ignoring } from "../../api/status.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { messageOf } from "../../errors/inspect.ts";
import { allEnded, runAll } from "../../lifecycle/run.ts";
import { listNames } from "../host/directories.ts";
import { Locks } from "../host/locks.ts";
import { hasSeLinuxLabels, mountAt } from "../host/mounts.ts";
import { isPodUid, PODS_DIRECTORY } from "../host/paths.ts";
import { applyFsGroup } from "../volumes/storage/ownership.ts";
import type { Storage, StorageRequest } from "../volumes/storage/types.ts";
import { Attachments } from "./attachments.ts";
import { type CallDeps, isRefusal, type Publication, unpublish, unstage, VolumeCalls } from "./calls.ts";
import type { CsiDeps } from "./deps.ts";
import { CsiDrivers } from "./drivers.ts";
import { type CsiVolume, podEntryOf, stageFolderOf, stagingPathOf, uniqueNameOf } from "./layout.ts";
import { csiVolumeOf, planCsiVolume } from "./plan.ts";
import {
  forgetPublication,
  forgetStage,
  readPublications,
  readStages,
  recordPublication,
  recordStage,
} from "./records.ts";

/** A pod's hold on a volume, from when it first wants it until it is unpublished. */
interface Hold {
  uid: string;
  volume: CsiVolume;
  isRecorded: boolean;
}

// The queue's other keys are stages' folders.
const REPORT = "(volumes in use)";

/** This node's CSI volumes. A volume is staged once, published for each pod, and unstaged when the last has gone. */
export class CsiVolumes {
  readonly drivers: CsiDrivers;
  readonly #deps: CsiDeps & CallDeps;
  readonly #attachments: Attachments;
  readonly #queue: WorkQueue;
  readonly #locks = new Locks();
  /** By the entry in the pod's directory. */
  readonly #holds = new Map<string, Hold>();
  /** By folder. One from before a restart, or whose call did not succeed, is not certain. */
  readonly #stages = new Map<string, { volume: CsiVolume; isCertain: boolean }>();

  constructor(deps: CsiDeps, signal: AbortSignal) {
    this.drivers = new CsiDrivers(deps);
    this.#deps = { ...deps, drivers: this.drivers, signal };
    this.#attachments = new Attachments(deps, () =>
      [...this.#holds.values(), ...this.#stages.values()].map((it) => it.volume),
    );
    const backoff = { initialMs: 500, maxMs: 60_000 };
    this.#queue = new WorkQueue({ ...deps, workers: Number.POSITIVE_INFINITY, backoff });
  }

  /** Before all else. */
  async load(): Promise<void> {
    const pods = (await listNames(PODS_DIRECTORY)).filter(isPodUid).map(async (uid) => {
      for (const volume of await readPublications(uid)) {
        this.#holds.set(podEntryOf(volume, uid), { uid, volume, isRecorded: true });
      }
    });
    await Promise.all(pods);
    for (const volume of await readStages()) this.#stages.set(stageFolderOf(volume), { volume, isCertain: false });
  }

  /** Calls back when what kept a volume from being set up or taken down may have changed. */
  subscribe(listener: () => void): () => void {
    const ends = [
      this.drivers.subscribe(listener),
      this.#deps.node.subscribe(({ status }, old) => {
        if (!semanticEqual(status.volumesAttached, old?.status.volumesAttached)) listener();
      }),
    ];
    return () => ends.forEach((end) => void end());
  }

  async run(signal: AbortSignal): Promise<void> {
    using stack = new DisposableStack();
    stack.defer(this.#deps.node.subscribe(() => this.#queue.add(REPORT)));
    stack.defer(this.drivers.subscribe(() => this.#stages.keys().forEach((key) => void this.#queue.add(key))));
    await runAll(
      [(own) => this.drivers.run(own), (own) => this.#queue.run((key) => this.#reconcile(key, own), own)],
      signal,
    );
  }

  /** Safe to repeat. */
  async setUp(request: StorageRequest, source: Volume, signal: AbortSignal): Promise<Storage> {
    const { client, drivers } = this.#deps;
    const { pod, isRunning } = request;
    const volume = csiVolumeOf(request, source);
    const driver = drivers.require(volume.driver);
    const settings = (await ignoring("NotFound", client.get(CSI_DRIVERS, { name: volume.driver }, { signal })))?.spec;
    const plan = planCsiVolume(request, source, settings, driver);
    const hold = this.#hold(volume, pod.metadata.uid);
    const isInUse = hold.isRecorded && isRunning;
    const attachmentMetadata = plan.attaches ? await this.#attachments.untilAttached(volume, signal) : {};
    const publication = { request, volume, plan, settings, attachmentMetadata };
    const calls = new VolumeCalls(this.#deps, publication);
    const inTurn = (task: () => Promise<void>, own: AbortSignal) => this.#locks.take(uniqueNameOf(volume), task, own);
    await inTurn(async () => {
      await this.#stage(publication, calls, signal);
      await this.#publish(hold, calls, signal);
    }, signal);
    if (plan.changesOwner && !isInUse) await applyFsGroup(pod, calls.targetPath, signal);
    const grows = !volume.isInline && driver.capabilities.has("EXPAND_VOLUME");
    return {
      hostPath: calls.targetPath,
      readOnly: request.readOnly,
      takesSeLinuxLabel: hasSeLinuxLabels(await mountAt(calls.targetPath)),
      mayHang: true,
      measure: driver.capabilities.has("GET_VOLUME_STATS") ? (own) => calls.measure(own) : undefined,
      grow: grows ? (bytes, own) => inTurn(() => calls.expand(bytes, own), own) : undefined,
      renew: settings?.requiresRepublish ? (own) => inTurn(() => this.#publish(hold, calls, own), own) : undefined,
    };
  }

  /** Unpublishes all that a pod has. Throws while a driver is away, or fails. */
  async tearDown(uid: string): Promise<void> {
    const own = [...this.#holds].filter(([, hold]) => hold.uid === uid);
    await allEnded(own.map(([key, hold]) => this.#release(key, hold)));
  }

  #hold(volume: CsiVolume, uid: string): Hold {
    const hold = this.#holds.get(podEntryOf(volume, uid)) ?? { uid, volume, isRecorded: false };
    this.#holds.set(podEntryOf(volume, uid), hold);
    return hold;
  }

  async #stage({ volume, plan }: Publication, calls: VolumeCalls, signal: AbortSignal): Promise<void> {
    const key = stageFolderOf(volume);
    const earlier = this.#stages.get(key);
    if (earlier !== undefined && uniqueNameOf(earlier.volume) !== uniqueNameOf(volume)) {
      throw new Error("an earlier PersistentVolume of this name is still staged");
    }
    // A block volume's only record is its stage's.
    if (earlier?.isCertain || !(plan.stages || volume.isBlock)) return;
    const stage = plan.stages ? await calls.prepareStage(signal) : undefined;
    this.#stages.set(key, { volume, isCertain: false });
    // After a restart the staging path may be a dead mount, which must not be touched.
    if ((await mountAt(stagingPathOf(volume))) === undefined) await recordStage(volume, this.#deps.config.nodeName);
    await stage?.().catch(async (error: unknown) => {
      if (earlier === undefined && isRefusal(error) && (await mountAt(stagingPathOf(volume))) === undefined) {
        await forgetStage(volume);
        this.#stages.delete(key);
      }
      throw error;
    });
    this.#stages.set(key, { volume, isCertain: true });
  }

  async #publish(hold: Hold, calls: VolumeCalls, signal: AbortSignal): Promise<void> {
    const { volume, uid, isRecorded: wasRecorded } = hold;
    const publish = await calls.preparePublish(signal);
    if (!wasRecorded || volume.isBlock) await recordPublication(volume, uid, this.#deps.config.nodeName);
    hold.isRecorded = true;
    await publish().catch(async (error: unknown) => {
      if (!wasRecorded && isRefusal(error) && (await mountAt(calls.targetPath)) === undefined) {
        await forgetPublication(volume, uid);
        hold.isRecorded = false;
      }
      throw error;
    });
  }

  async #release(key: string, hold: Hold): Promise<void> {
    const { volume, uid } = hold;
    const release = async (): Promise<void> => {
      if (hold.isRecorded) await unpublish(this.#deps, volume, uid);
      await forgetPublication(volume, uid);
    };
    await this.#locks.take(uniqueNameOf(volume), release, this.#deps.signal).catch((cause: unknown) => {
      throw new Error(`UnmountVolume.TearDown failed for volume "${volume.name}" : ${messageOf(cause)}`, { cause });
    });
    this.#holds.delete(key);
    this.#queue.add(stageFolderOf(volume));
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<undefined> {
    if (key === REPORT) return void (await this.#attachments.report(signal));
    const { volume } = this.#stages.get(key) ?? {};
    if (volume !== undefined) await this.#locks.take(uniqueNameOf(volume), () => this.#unstageUnused(volume), signal);
    this.#queue.add(REPORT);
  }

  async #unstageUnused(volume: CsiVolume): Promise<void> {
    const key = stageFolderOf(volume);
    const isHeld = this.#holds
      .values()
      .some((it) => stageFolderOf(it.volume) === key && it.volume.handle === volume.handle);
    // A driver that is away wakes the queue when it is back.
    if (isHeld || !this.#stages.has(key) || this.drivers.get(volume.driver) === undefined) return;
    this.#stages.set(key, { volume, isCertain: false });
    await unstage(this.#deps, volume);
    await forgetStage(volume);
    this.#stages.delete(key);
  }
}
