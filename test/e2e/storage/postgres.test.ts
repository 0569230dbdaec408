import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { buildPostgresImage, POSTGRES_IMAGE } from "../../../images/postgres.ts";
import { fullRun, openNetwork, openVirtualMachine, prepareProa, toolsFolder } from "../../support/index.ts";
import { fromClaim, fromSnapshot, snapshotDefinitions, snapshotOf } from "../../support/snapshot-kinds.ts";
import { apply, claimOf, DATA_MOUNT, STORAGE, statefulSetOf } from "./local-path-objects.ts";

const patiently = (assert) => vi.waitFor(assert, { timeout: 400_000, interval: 3000 });
const POSTGRES = {
  containers: [{ name: "postgres", image: POSTGRES_IMAGE, ...DATA_MOUNT }],
  terminationGracePeriodSeconds: 10,
};

async function startDatabase(host, archive) {
  const proa = await prepareProa(host);
  await host.run("ln", ["-s", archive, "/var/lib/proa/agent/images"]);
  await proa.start();
  await patiently(() => apply(proa, statefulSetOf("db", 1, POSTGRES)));
  const sql = async (query, pod = "db-0") =>
    (await proa.kubectl(["exec", pod, "--", "psql", "-qAt", "-c", query])).trim();
  const untilRows = (count, pod = "db-0") =>
    patiently(async () => expect(await sql("select count(*) from rows", pod)).toBe(String(count)));
  await patiently(() => sql("create table if not exists rows (n int)"));
  return {
    proa,
    sql,
    untilRows,
    addRows: () => sql("insert into rows select generate_series(1, 1000)"),
    async cutPower() {
      await host.cut();
      await host.boot();
      await proa.start();
    },
  };
}

describe.runIf(fullRun)("PostgreSQL as a StatefulSet on local-path", { timeout: 1_200_000 }, () => {
  let folder;
  const archive = () => join(folder, "postgres.tar");
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "proa-postgres-"));
    await writeFile(archive(), await buildPostgresImage(toolsFolder));
  });
  afterAll(() => rm(folder, { recursive: true }));

  test("on a test host, committed rows outlive the pod, proa and the power, and come back from a snapshot", async () => {
    await using network = await openNetwork();
    const { proa, ...db } = await startDatabase(await network.addHost(), archive());
    await db.addRows();
    await proa.kubectl(["delete", "pod", "db-0"]);
    await db.untilRows(1000);

    await db.addRows();
    const started = await db.sql("select pg_postmaster_start_time()");
    await proa.kill();
    await proa.start();
    await db.untilRows(2000);
    expect(await db.sql("select pg_postmaster_start_time()")).toBe(started);

    await db.addRows();
    await db.cutPower();
    await db.untilRows(3000);

    await apply(proa, ...snapshotDefinitions());
    await patiently(() => apply(proa, snapshotOf("live", "data-db-0")));
    await proa.kubectl(["wait", "volumesnapshot/live", "--for=jsonpath={.status.readyToUse}=true", "--timeout=120s"]);
    await db.addRows();
    await apply(proa, claimOf("data-copy-0", fromSnapshot("live")), statefulSetOf("copy", 1, POSTGRES));
    await db.untilRows(3000, "copy-0");
  });

  test("in the virtual machine, the rows and a clone outlive a cut that loses what was not synced", async () => {
    await using vm = await openVirtualMachine({ share: [folder] });
    const { proa, ...db } = await startDatabase(vm, archive());
    await db.addRows();
    const metadata = { name: "data-copy-0", annotations: { "volume.kubernetes.io/selected-node": vm.name } };
    await patiently(() => apply(proa, { ...claimOf(metadata.name, fromClaim("data-db-0")), metadata }));
    await patiently(() => proa.kubectl(["wait", "pvc/data-copy-0", "--for=jsonpath={.status.phase}=Bound"]));
    const sumOfClone = async () =>
      (await vm.run("sh", ["-ec", `cd ${STORAGE}/*_data-copy-0; find postgres -type f | sort | xargs cat | cksum`]))
        .stdout;
    const sum = await sumOfClone();
    expect(Number(sum.split(" ")[1])).toBeGreaterThan(10_000_000);
    await db.addRows();
    await db.cutPower();
    expect(await sumOfClone()).toBe(sum);
    await db.untilRows(2000);
  });
});
