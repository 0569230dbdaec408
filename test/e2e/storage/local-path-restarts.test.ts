import { expect, test } from "vitest";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../../internal/api/generated/core-v1.ts";
import { connect } from "../../../internal/client/http/connect.ts";
import { fullRun, openNetwork, startProa } from "../../support/index.ts";
import { eventually, Pods } from "../../support/pods.ts";
import { fromClaim } from "../../support/snapshot-kinds.ts";
import { apply, claimOf, STORAGE, tracesOn, untilNoTraces } from "./local-path-objects.ts";

const FILES = 1500;
// Each is a state of the node's disk, in the order in which a clone goes through them.
const STEPS = {
  "its record": 'test -e "/var/lib/proa/agent/local-path/$1.json"',
  "half a copy": `test -e "${STORAGE}/.$1.unfinished/content/b"`,
  "its directory": `test -e "${STORAGE}/$1_default_copy"`,
};
const HALF_REMOVED = `test ! -e "${STORAGE}/$1_default_copy/a/1"`;

test.runIf(fullRun)(
  "killing proa at each step on the node leaks nothing, and a Retain volume keeps its data",
  async () => {
    await using network = await openNetwork();
    const host = await network.addHost();
    const proa = await startProa(host);
    const pods = await Pods.open(proa);
    const client = await connect({ server: pods.api.url, ...pods.api.tls }, { userAgent: "test" });
    const claim = async (name, spec) => {
      const metadata = { namespace: "default", name };
      return `pvc-${(await client.create(PERSISTENT_VOLUME_CLAIMS, { ...claimOf(name, spec), metadata })).metadata.uid}`;
    };
    const place = (name) => proa.kubectl(["annotate", "pvc", name, `volume.kubernetes.io/selected-node=${host.name}`]);
    const untilBound = (name) =>
      proa.kubectl(["wait", `pvc/${name}`, "--for=jsonpath={.status.phase}=Bound", "--timeout=90s"]);
    const count = async (volume) => Number(await pods.onHost(`find ${STORAGE}/"$1"_* -type f | wc -l`, volume));
    const killAt = async (condition, volume, act) => {
      const watcher = `pid=$(pgrep -o -f 'proa server'); for _ in $(seq 20000); do ${condition} && exec kill -9 $pid; sleep 0.002; done; false`;
      await Promise.all([pods.onHost(watcher, volume), act().catch(() => {})]);
      await proa.kill();
      await proa.start();
    };

    await apply(proa, {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "kept" },
      provisioner: "rancher.io/local-path",
      volumeBindingMode: "WaitForFirstConsumer",
      reclaimPolicy: "Retain",
    });
    const source = await claim("source", { storageClassName: "kept" });
    await place("source");
    await untilBound("source");
    await pods.onHost(
      `cd ${STORAGE}/"$1"_*; for d in a b c; do mkdir $d; for n in $(seq ${FILES / 3}); do echo $n > $d/$n; done; done`,
      source,
    );
    const before = await tracesOn(host);

    for (const [step, condition] of Object.entries(STEPS)) {
      for (const isAbandoned of [true, false]) {
        const copy = await claim("copy", fromClaim("source"));
        await killAt(condition, copy, () => place("copy"));
        const remove = () => proa.kubectl(["delete", "pvc", "copy", "--wait=false"]);
        if (isAbandoned) await remove();
        else {
          await untilBound("copy");
          expect(await count(copy), step).toBe(FILES);
          await killAt(HALF_REMOVED, copy, remove);
        }
        await eventually(async () => {
          expect(await proa.kubectl(["get", "pvc,pv", "-o", "name"])).not.toMatch(new RegExp(`copy|${copy}`));
          expect(await tracesOn(host), step).toEqual(before);
        });
      }
    }

    await proa.kubectl(["delete", "pvc", "source"]);
    await proa.kill();
    await proa.start();
    await proa.kubectl(["wait", `pv/${source}`, "--for=jsonpath={.status.phase}=Released"]);
    expect(await count(source)).toBe(FILES);
    const body = { spec: { persistentVolumeReclaimPolicy: "Delete" } };
    await eventually(() => client.patch(PERSISTENT_VOLUMES, { name: source }, { type: "merge", body }));
    await untilNoTraces(proa, [host]);
  },
);

test.runIf(fullRun)("the flags move new volumes and turn local-path off, and old volumes stay in reach", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  const proa = await startProa(host);
  const pathOfNew = async (name) => {
    const metadata = { name, annotations: { "volume.kubernetes.io/selected-node": host.name } };
    await proa.untilNodeReady();
    await apply(proa, { ...claimOf(name), metadata });
    await proa.kubectl(["wait", `pvc/${name}`, "--for=jsonpath={.status.phase}=Bound", "--timeout=90s"]);
    return await proa.kubectl([
      "get",
      "pv",
      "-o",
      `jsonpath={.items[?(@.spec.claimRef.name=="${name}")].spec.local.path}`,
    ]);
  };
  expect(await pathOfNew("old")).toContain(`${STORAGE}/pvc-`);
  await proa.stop();
  await proa.start(["--default-local-storage-path=/var/lib/my volumes"]);
  expect(await pathOfNew("new")).toContain("/var/lib/my volumes/pvc-");
  await proa.kubectl(["delete", "pvc", "--all"]);
  await untilNoTraces(proa, [host]);
  expect((await host.run("ls", ["-A", "/var/lib/my volumes"])).stdout).toBe("");

  await proa.stop();
  await proa.start(["--disable=local-storage"]);
  await eventually(async () => expect(await proa.kubectl(["get", "storageclasses", "-o", "name"])).toBe(""));
  expect(await proa.log()).not.toContain("--disable names neither");
});
