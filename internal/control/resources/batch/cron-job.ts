import { type FieldError, invalid, notSupported, required } from "../../../api/field-error.ts";
import { CRON_JOBS, type CronJob, type CronJobSpec } from "../../../api/generated/batch-v1.ts";
import { clone } from "../../../api/json.ts";
import { parseSchedule, ScheduleError } from "../../../cron/schedule.ts";
import { isTimeZone } from "../../../cron/time-zone.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { containerColumns, countColumn, selectorColumn } from "../apps/columns.ts";
import { raiseGeneration } from "../apps/workload.ts";
import { sameSpec } from "../pod/equality.ts";
import { dropGatedSpecFields } from "../pod/gated-fields.ts";
import { hostnameWarnings } from "../pod/warnings.ts";
import { ageColumn, nameColumn, orNone, since } from "../tables/common.ts";
import { checkNonNegative } from "../validation/basics.ts";
import { fields, oneOf, when } from "../validation/combinators.ts";
import { checkJobSpec, jobSpecWarnings, setJobTemplateDefaults } from "./job-spec.ts";

// Each Job's name is this one with 11 characters after it, and must fit in a label's value.
const MAX_NAME_BYTES = 52;
const JOB_PATH = "spec.jobTemplate.spec";

export const cronJobStrategy: Strategy<CronJob> = {
  resource: CRON_JOBS,
  allowsAnyPrefixOnUpdate: true,
  setDefaults({ spec }) {
    spec.concurrencyPolicy ||= "Allow";
    spec.suspend ??= false;
    spec.successfulJobsHistoryLimit ??= 3;
    spec.failedJobsHistoryLimit ??= 1;
    setJobTemplateDefaults(spec.jobTemplate.spec);
  },
  ignoredFields: ["status"],
  prepareForCreate(cronJob) {
    cronJob.metadata.generation = 1;
    cronJob.status = {};
    dropGatedSpecFields(templateOf(cronJob).spec, undefined);
  },
  prepareForUpdate(cronJob, old) {
    cronJob.status = clone(old.status);
    dropGatedSpecFields(templateOf(cronJob).spec, templateOf(old).spec);
    if (!sameSpec(cronJob.spec, old.spec)) raiseGeneration(cronJob, old);
  },
  validate: ({ metadata: { name }, spec }) => [
    ...checkSpec(spec, undefined),
    ...when(
      Buffer.byteLength(name) > MAX_NAME_BYTES,
      invalid("metadata.name", name, `must be no more than ${MAX_NAME_BYTES} characters`),
    ),
  ],
  validateUpdate: ({ spec }, old) => checkSpec(spec, old.spec),
  warnings: ({ metadata, spec }, old) => [
    ...(old ? [] : hostnameWarnings(metadata.name)),
    ...(metadata.generation === old?.metadata.generation ? [] : jobSpecWarnings(JOB_PATH, spec.jobTemplate.spec)),
    ...(namesZone(spec) ? ["spec.schedule: a time zone in the schedule is deprecated; use spec.timeZone"] : []),
  ],
  columns: [
    nameColumn,
    { name: "Schedule", description: "When its Jobs start.", cell: ({ spec }) => spec.schedule },
    { name: "Timezone", description: "The time zone of that schedule.", cell: ({ spec }) => orNone(spec.timeZone) },
    {
      name: "Suspend",
      type: "boolean",
      description: "Whether it has been told to start no more Jobs.",
      cell: ({ spec }) => (spec.suspend ? "True" : "False"),
    },
    countColumn("Active", "How many of its Jobs are running.", ({ status }) => status.active?.length),
    {
      name: "Last Schedule",
      description: "The time since it last started a Job.",
      cell: ({ status }, nowMs) => orNone(status.lastScheduleTime && since(status.lastScheduleTime, nowMs)),
    },
    ageColumn,
    ...containerColumns(templateOf),
    selectorColumn(({ spec }) => spec.jobTemplate.spec.selector),
  ],
  subresources: {
    status: {
      type: "part",
      allowsBareFinalizers: true,
      ignoredFields: ["spec"],
      prepareForUpdate(cronJob, old) {
        cronJob.spec = clone(old.spec);
      },
    },
  },
};

function templateOf({ spec }: CronJob) {
  return spec.jobTemplate.spec.template;
}

function namesZone({ schedule }: CronJobSpec): boolean {
  return schedule.includes("TZ");
}

const checkOwnFields = fields<CronJobSpec>({
  schedule: checkSchedule,
  startingDeadlineSeconds: checkNonNegative,
  concurrencyPolicy: oneOf("Allow", "Forbid", "Replace"),
  successfulJobsHistoryLimit: checkNonNegative,
  failedJobsHistoryLimit: checkNonNegative,
});

function checkSpec(spec: CronJobSpec, old: CronJobSpec | undefined): FieldError[] {
  const { timeZone, jobTemplate } = spec;
  const { selector, manualSelector } = jobTemplate.spec;
  const mayNameZone = old !== undefined && namesZone(old) && timeZone === undefined;
  return [
    ...checkOwnFields("spec", spec),
    ...when(
      namesZone(spec) && !mayNameZone,
      invalid("spec.schedule", spec.schedule, "cannot hold TZ or CRON_TZ: use spec.timeZone"),
    ),
    ...when(
      timeZone !== undefined && timeZone !== old?.timeZone && !isTimeZone(timeZone),
      invalid("spec.timeZone", timeZone, "must be a name from the IANA database, such as Europe/Paris or UTC"),
    ),
    ...checkJobSpec(JOB_PATH, jobTemplate.spec, old?.jobTemplate.spec),
    ...when(selector, invalid(`${JOB_PATH}.selector`, selector, "must not be set: each Job gets one of its own")),
    ...when(manualSelector, notSupported(`${JOB_PATH}.manualSelector`, true, ["false"])),
  ];
}

function checkSchedule(path: string, schedule: string): FieldError[] {
  if (schedule === "") return [required(path, "say when Jobs start, as in '0 3 * * *'")];
  try {
    parseSchedule(schedule);
    return [];
  } catch (error) {
    if (error instanceof ScheduleError) return [invalid(path, schedule, error.message)];
    throw error;
  }
}
