import { join } from "node:path";
import { nextRunMs } from "../cron/runs.ts";
import { parseSchedule, type Schedule, ScheduleError } from "../cron/schedule.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { Flags, type FlagValues } from "./flags.ts";
import type { SnapshotFlag } from "./snapshot-flags.ts";
import { type Environment, mentionsS3, readCount, readS3Source, type S3Source } from "./snapshot-s3.ts";
import { badValue, readPath, readSwitch } from "./values.ts";

/** Where snapshots are kept. As plain data, it is what a running server tells `proa etcd-snapshot`. */
export interface SnapshotSettings {
  directory: string;
  /** 0 keeps all. */
  retention: number;
  compress: boolean;
  s3: S3Source | undefined;
}

export interface SnapshotConfig extends SnapshotSettings {
  /** Undefined if there are to be no scheduled snapshots. */
  schedule: Schedule | undefined;
  /** How the names of those begin. */
  name: string;
  restorePath: string | undefined;
  autoRestore: boolean;
}

export function resolveSnapshotConfig(
  values: FlagValues<SnapshotFlag | "cluster-reset">,
  dataDirectory: string,
  environment: Environment = process.env,
): SnapshotConfig {
  const flags = new Flags(values);
  const schedule = flags.one("etcd-snapshot-schedule-cron", readSchedule) ?? parseSchedule("0 */12 * * *");
  const defaults = { directory: join(dataDirectory, "server/db/snapshots"), retention: 5, compress: true };
  return {
    ...overrideSettings({ ...defaults, s3: undefined }, values, environment),
    schedule: flags.isOn("etcd-disable-snapshots") ? undefined : schedule,
    name: flags.one("etcd-snapshot-name", readSnapshotName) ?? "etcd-snapshot",
    restorePath: flags.one("cluster-reset-restore-path", (flag, text) => {
      if (flags.isOn("cluster-reset")) return text;
      throw new OperatorError(`${flag} needs --cluster-reset`, { fix: "add that for one start, or leave both out" });
    }),
    autoRestore: flags.isOn("auto-restore"),
  };
}

/** The settings for S3 are taken whole from one or the other, so that no key goes to a server that it is not for. */
export function overrideSettings(
  settings: SnapshotSettings,
  values: FlagValues<SnapshotFlag>,
  environment: Environment,
): SnapshotSettings {
  const flags = new Flags(values);
  const keepsS3 = settings.s3 !== undefined && !mentionsS3(values) && flags.one("etcd-s3", readSwitch) !== false;
  return {
    directory: flags.one("etcd-snapshot-dir", readPath) ?? settings.directory,
    retention: flags.one("etcd-snapshot-retention", readCount) ?? settings.retention,
    compress: flags.one("etcd-snapshot-compress", readSwitch) ?? settings.compress,
    s3: keepsS3 ? settings.s3 : readS3Source(flags, environment),
  };
}

export function readSnapshotName(flag: string, text: string): string {
  if (/^\w[\w.-]{0,63}$/.test(text)) return text;
  throw badValue(flag, text, "give up to 64 letters, digits, dots and dashes");
}

function readSchedule(flag: string, text: string): Schedule {
  try {
    const schedule = parseSchedule(text.trim());
    if (nextRunMs(schedule, () => 0, 0) !== undefined) return schedule;
    throw new ScheduleError("names a day that never comes");
  } catch (error) {
    if (!(error instanceof ScheduleError)) throw error;
    throw badValue(flag, text, `give a schedule such as "0 */12 * * *" or "@every 6h": ${error.message}`);
  }
}
