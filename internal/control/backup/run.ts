import { EventRecorder } from "../../client/event-recorder.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { sleep } from "../../clock/clock.ts";
import type { SnapshotConfig, SnapshotSettings } from "../../config/snapshot-config.ts";
import { messageOf } from "../../errors/inspect.ts";
import { type Store, StoreError } from "../../kine/store.ts";
import { retry, runAll, untilAborted } from "../../lifecycle/run.ts";
import { runOnSchedule } from "./schedule.ts";
import { openSnapshotSocket, type SnapshotService } from "./socket.ts";

export interface SnapshotDeps extends InformerDeps {
  config: SnapshotConfig;
  nodeName: string;
  /** `server/` in the data directory. */
  directory: string;
  store: Store;
  /** What `--auto-restore` did at this start. */
  report: string | undefined;
}

const RETRY_MS = 60_000;

/** Saves snapshots on the schedule, and serves `proa etcd-snapshot`. No failure here ends the server. */
export async function runSnapshots(deps: SnapshotDeps, signal: AbortSignal): Promise<void> {
  const { config, nodeName, clock, log } = deps;
  const events = new EventRecorder(deps, { component: "etcd-snapshot", host: nodeName }, signal);
  const warn = (reason: string, message: string): void =>
    events.record({ kind: "Node", name: nodeName, uid: nodeName }, { type: "Warning", reason, message });
  if (deps.report !== undefined) warn("DatabaseRestored", deps.report);

  const service: SnapshotService = {
    settings: async () => ({ ...(await settingsOf(deps)), nodeName }),
    snapshot: (compress, left) => snapshotOf(deps, compress, left),
  };
  const serve = async (own: AbortSignal): Promise<void> => {
    const options = { failure: "proa etcd-snapshot cannot reach this server", clock, log, signal: own };
    await using _socket = await retry(() => openSnapshotSocket(deps.directory, service, log), options);
    await untilAborted(own);
  };
  const task = (): Promise<void> =>
    saveScheduled(deps, signal).catch((error: unknown) => {
      if (signal.aborted) return;
      log.error("cannot save a scheduled snapshot", { error });
      warn("ETCDSnapshotFailed", messageOf(error));
    });
  const { schedule } = config;
  await runAll([serve, async (own) => schedule && (await runOnSchedule({ schedule, clock, task }, own))], signal);
}

async function saveScheduled(deps: SnapshotDeps, signal: AbortSignal): Promise<void> {
  const { config, nodeName, clock, log } = deps;
  const [{ Shelves }, { prune }] = await Promise.all([import("./shelves.ts"), import("./shelf.ts")]);
  await using shelves = new Shelves(await settingsOf(deps), signal);
  const series = { name: config.name, nodeName };
  const save = () => shelves.save(series, snapshotOf(deps, config.compress, signal), clock);
  // A compaction may overtake it or the quorum be away, and the next run is hours off.
  const saved = await save().catch(async (error: unknown) => {
    if (!(error instanceof StoreError)) throw error;
    log.warn("cannot read the store for a snapshot, and will try once more", { error });
    await sleep(clock, RETRY_MS, signal);
    return await save();
  });
  log.info("saved a snapshot", { path: saved.path, bytes: saved.sizeBytes });
  // Each place is pruned only once it has the new one.
  await prune(shelves.folder, series);
  const bucket = await shelves.bucket();
  if (bucket === undefined) return;
  log.info("uploaded a snapshot", { location: await shelves.upload(saved) });
  await prune(bucket, series);
}

async function* snapshotOf(deps: SnapshotDeps, compress: boolean, signal: AbortSignal): AsyncGenerator<Buffer> {
  const { exportSnapshot } = await import("../../kine/snapshot/export.ts");
  yield* exportSnapshot({ ...deps, compress }, signal);
}

/** A Secret that cannot be used stays a name, which fails whatever needs the bucket and nothing else. */
async function settingsOf({ config, client, log }: SnapshotDeps): Promise<SnapshotSettings> {
  const { directory, retention, compress, s3 } = config;
  if (s3 === undefined || !("secretName" in s3)) return { directory, retention, compress, s3 };
  const { readS3Secret } = await import("./s3-secret.ts");
  const read = await readS3Secret(client, s3.secretName).catch((error: unknown) => {
    log.warn("cannot read the settings for S3", { error });
    return { ...s3, problem: messageOf(error).split("\n")[0] };
  });
  return { directory, retention, compress, s3: read };
}
