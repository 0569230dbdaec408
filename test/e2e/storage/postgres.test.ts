import { describe, expect, test, vi } from "vitest";
import { buildPostgresImage, POSTGRES_IMAGE } from "../../../images/postgres.ts";
import { fullRun, openNetwork, openVirtualMachine, prepareProa, toolsFolder } from "../../support/index.ts";
import { fromSnapshot, snapshotDefinitions, snapshotOf } from "../../support/snapshot-kinds.ts";
import { apply, claimOf, DATA_MOUNT, statefulSetOf } from "./local-path-objects.ts";

const TIMEOUT_MS = 1_200_000;
const patiently = (assert) => vi.waitFor(assert, { timeout: 400_000, interval: 1000 });
const POSTGRES = {
  containers: [{ name: "postgres", image: POSTGRES_IMAGE, ...DATA_MOUNT }],
  terminationGracePeriodSeconds: 10,
};

async function startDatabase(host) {
  const proa = await prepareProa(host);
  await host.writeFile("/var/lib/proa/agent/images/postgres.tar", await buildPostgresImage(toolsFolder));
  await host.run("sync", ["-f", "/var/lib/proa"]);
  await proa.start();
  await apply(proa, statefulSetOf("db", 1, POSTGRES));
  const sql = async (query, pod = "db-0") =>
    (await proa.kubectl(["exec", pod, "--", "psql", "-qAt", "-c", query])).trim();
  const untilRows = (count, pod = "db-0") =>
    patiently(async () => expect(await sql("select count(*) from rows", pod)).toBe(String(count)));
  await patiently(() => sql("create table if not exists rows (n int)"));
  return { proa, sql, untilRows, addRows: () => sql("insert into rows select generate_series(1, 1000)") };
}

describe.runIf(fullRun)("PostgreSQL as a StatefulSet on local-path", { timeout: TIMEOUT_MS }, () => {
  test("on a test host, committed rows outlive the pod, proa and the power, and come back from a snapshot", async () => {
    await using network = await openNetwork();
    const host = await network.addHost();
    const { proa, sql, untilRows, addRows } = await startDatabase(host);
    await addRows();
    await proa.kubectl(["delete", "pod", "db-0"]);
    await untilRows(1000);

    await addRows();
    const started = await sql("select pg_postmaster_start_time()");
    await proa.kill();
    await proa.start();
    await untilRows(2000);
    expect(await sql("select pg_postmaster_start_time()")).toBe(started);

    await addRows();
    await host.cut();
    await host.boot();
    await proa.start();
    await untilRows(3000);

    await apply(proa, ...snapshotDefinitions());
    await patiently(() => apply(proa, snapshotOf("live", "data-db-0")));
    await proa.kubectl(["wait", "volumesnapshot/live", "--for=jsonpath={.status.readyToUse}=true", "--timeout=120s"]);
    await addRows();
    await apply(proa, claimOf("data-copy-0", fromSnapshot("live")), statefulSetOf("copy", 1, POSTGRES));
    await untilRows(3000, "copy-0");
  });

  test("in the virtual machine, they outlive a cut that loses what was not synced", async () => {
    await using vm = await openVirtualMachine();
    const { proa, untilRows, addRows } = await startDatabase(vm);
    await addRows();
    await vm.cut();
    await vm.boot();
    await proa.start();
    await untilRows(1000);
  });
});
