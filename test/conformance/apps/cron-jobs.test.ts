import { expect } from "vitest";
import { CRON_JOBS, JOBS } from "../../../internal/api/generated/batch-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { NO_NODE, ownersOf } from "../support/workloads.ts";
import { jobOf } from "./jobs.ts";
import { readSubresource } from "./subresources.ts";

/** Each minute, a Job that never ends. */
const everyMinute = (spec) => ({
  spec: { schedule: "*/1 * * * ?", jobTemplate: jobOf("", { pod: NO_NODE }), ...spec },
});

/** Waits until the Jobs that `tick` calls active are all that there are, and pass `check`. Returns their names. */
function untilActive(t, check) {
  return t.eventually(async () => {
    const names = ((await t.get(CRON_JOBS, "tick")).status.active ?? []).map(({ name }) => name).sort();
    check(expect(names));
    expect(namesOf(await t.list(JOBS))).toEqual(names);
    return names;
  });
}

conforms("4af58b", "CronJobs take every verb, and a status", (t) =>
  expectEveryVerb(t, CRON_JOBS, () => everyMinute({ concurrencyPolicy: "Forbid", suspend: true }), {
    subresources: ["status"],
    async between(name) {
      const patch = {
        metadata: { annotations: { through: "status" } },
        status: { lastScheduleTime: "2024-01-01T00:00:00Z" },
      };
      expect(await t.patch(CRON_JOBS, name, patch, "status")).toMatchObject(patch);
      const status = { lastScheduleTime: "2024-01-02T00:00:00Z" };
      const { metadata } = await t.update(CRON_JOBS, name, (it) => Object.assign(it, { status }), "status");
      const read = await readSubresource(t, CRON_JOBS, name, "status");
      expect(read).toMatchObject({ metadata: { uid: metadata.uid }, status });
    },
  }),
);

conforms.slowly("02ba5e", "with Allow, a run starts beside the last", async (t) => {
  await t.create(CRON_JOBS, "tick", everyMinute({ concurrencyPolicy: "Allow", jobTemplate: jobOf("") }));
  const names = await untilActive(t, (active) => active.toHaveLength(2));
  for (const name of names) await t.until(JOBS, name, { status: { active: 1, ready: 1 } });
});

conforms.slowly("d70693", "with Replace, a run takes the place of the last", async (t) => {
  await t.create(CRON_JOBS, "tick", everyMinute({ concurrencyPolicy: "Replace" }));
  const [first] = await untilActive(t, (active) => active.toHaveLength(1));
  await untilActive(t, (active) => active.toEqual([expect.not.stringMatching(first)]));
});

conforms.slowly("5acd48", "with Forbid, no run starts while the last goes on", async (t) => {
  await t.create(CRON_JOBS, "tick", everyMinute({ concurrencyPolicy: "Forbid" }));
  const names = await untilActive(t, (active) => active.toHaveLength(1));
  await t.untilEvent("tick", expect.stringMatching(/^Normal JobAlreadyActive/));
  expect(namesOf(await t.list(JOBS))).toEqual(names);
});

conforms.slowly("51c9b4", "a suspended CronJob starts nothing while another on its schedule runs twice", async (t) => {
  await t.create(CRON_JOBS, "suspended", everyMinute({ suspend: true }));
  await t.create(CRON_JOBS, "tick", everyMinute({}));
  expect((await t.untilCount(JOBS, 2)).map(ownersOf)).toEqual([["tick"], ["tick"]]);
  expect((await t.get(CRON_JOBS, "suspended")).status).toEqual({});
});
