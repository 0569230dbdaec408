import { expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { prepareSlowDisk, setDiskSlow, WITH_SLOW_DISK } from "../../support/host-faults.ts";
import { openNetwork, startProa } from "../../support/index.ts";
import * as on from "../../support/servers.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const DATABASE = "/var/lib/proa/server/db/state.db";
// About 1.5 GiB in all, three times the bound below.
const UPDATES = 15_000;
const WRITERS = 10;
const MIB = 2 ** 20;

const pause = (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs));

test.runIf(fullRun)(
  "the files level off under large updates, slow lists and a slow minute",
  { timeout: 900_000 },
  async () => {
    await using network = await openNetwork();
    const host = await network.addHost();
    await prepareSlowDisk(host);
    const proa = await startProa(host, { flags: ["--disable-agent"], env: WITH_SLOW_DISK });
    const api = await proa.connect();
    const samples = [];
    let updates = 0;
    const write = async (_, index) => {
      const metadata = { name: `large-${index}` };
      await api.request("POST", PATH, { metadata });
      while (updates < UPDATES) {
        const data = { text: `${updates++}`.padEnd(100 * 1024) };
        expect((await api.request("PUT", `${PATH}/${metadata.name}`, { metadata, data })).status).toBe(200);
      }
    };
    const listSlowly = async () => {
      for (let token = ""; updates < UPDATES; await pause(1000)) {
        const { status, body } = await api.request("GET", `${PATH}?limit=1&continue=${token}`);
        expect([200, 410]).toContain(status);
        token = JSON.parse(body).metadata.continue ?? "";
      }
    };
    const measure = async () => {
      for (; updates < UPDATES; await pause(1000)) {
        const { stdout } = await host.run("stat", ["-c", "%s", DATABASE, `${DATABASE}-wal`]);
        samples.push(stdout.split("\n", 2).map((bytes) => Math.round(bytes / MIB)));
      }
    };
    const throttle = async () => {
      while (updates < UPDATES / 4) await pause(100);
      await setDiskSlow(host, true);
      await pause(60_000);
      await setDiskSlow(host, false);
    };
    await Promise.all([...Array.from({ length: WRITERS }, write), listSlowly(), listSlowly(), measure(), throttle()]);

    const [databaseMiB, logMiB] = [0, 1].map((file) => Math.max(...samples.map((sample) => sample[file])));
    console.info(`the database reached ${databaseMiB} MiB, and its log ${logMiB}`);
    expect(databaseMiB).toBeLessThan(480);
    expect(logMiB).toBeLessThan(32);
    await expect.poll(() => on.command(proa, "status")).toMatch(/^Compaction: +up to date/m);
  },
);
