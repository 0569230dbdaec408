import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, startProa } from "../../support/index.ts";
import { startAgent } from "../../support/mixed-clusters.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { placeTestImage } from "../../support/proa.ts";
import { fromSnapshot, snapshotDefinitions, snapshotOf } from "../../support/snapshot-kinds.ts";
import { apply, claimOf, DATA_MOUNT, STORAGE, statefulSetOf, tracesOn, untilNoTraces } from "./local-path-objects.ts";

const running = new AsyncDisposableStack();
const hosts = {};
let proa;
let pods;
let startJoined;
/** The StatefulSet's pod on each node. */
const podOn = {};

beforeAll(async () => {
  const network = running.use(await openNetwork());
  for (const name of ["server", "joined"]) hosts[name] = await network.addHost({ name });
  proa = await startProa(hosts.server);
  const PROA_TOKEN = (await hosts.server.readFile("/var/lib/proa/server/token")).trim();
  await placeTestImage(hosts.joined);
  startJoined = () => startAgent(hosts.joined, [`--server=https://${hosts.server.address}:6443`], { PROA_TOKEN });
  await startJoined();
  pods = await Pods.open(proa);
});

afterAll(() => running.disposeAsync());

const untilRows = (pod, rows) => eventually(async () => expect(await pods.exec(pod, "cat /data/rows")).toBe(rows));

test("a StatefulSet's files outlive its pods, proa and a power cut, on the server and on a node that has joined", async () => {
  const apart = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "db" } } };
  const spec = {
    containers: [container("db", "", DATA_MOUNT)],
    securityContext: { runAsUser: 1000 },
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } },
  };
  await apply(proa, statefulSetOf("db", 2, spec));
  for (const name of ["db-0", "db-1"]) {
    podOn[(await pods.until(name, { Ready: "True" })).spec.nodeName] = name;
    await pods.exec(name, `echo ${name} > /data/rows; chmod 600 /data/rows`);
  }
  for (const [node, pod] of Object.entries(podOn)) {
    expect(await tracesOn(hosts[node])).toContainEqual(
      expect.stringMatching(`^${STORAGE}/pvc-.*_default_data-${pod}$`),
    );
  }

  await proa.kubectl(["delete", "pod", podOn.joined]);
  await untilRows(podOn.joined, `${podOn.joined}\n`);
  await proa.kill();
  for (const host of Object.values(hosts)) await host.cut();
  for (const host of Object.values(hosts)) await host.boot();
  await proa.start();
  await startJoined();
  pods = await Pods.open(proa);
  for (const pod of Object.values(podOn)) await untilRows(pod, `${pod}\n`);
});

test("a pod that restores a snapshot goes to the snapshot's node", async () => {
  await apply(proa, ...snapshotDefinitions());
  await eventually(() => apply(proa, snapshotOf("monday", `data-${podOn.joined}`)));
  await proa.kubectl(["wait", "volumesnapshot/monday", "--for=jsonpath={.status.readyToUse}=true", "--timeout=90s"]);
  await pods.exec(podOn.joined, "echo later >> /data/rows");

  const preference = { matchFields: [{ key: "metadata.name", operator: "In", values: ["server"] }] };
  await apply(proa, claimOf("restored", fromSnapshot("monday")));
  const { spec } = await pods.start("reader", {
    nodeName: undefined,
    containers: [container("reader", "", DATA_MOUNT)],
    securityContext: { runAsUser: 1000 },
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "restored" } }],
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } },
  });
  expect(spec.nodeName).toBe("joined");
  await untilRows("reader", `${podOn.joined}\n`);
});

test("nothing is copied or deleted through a mount, and at the end nothing is left", async () => {
  const [directory] = await tracesOn(hosts.server);
  const other = "/var/lib/other";
  await pods.onHost('mkdir "$1" "$2/in side"; touch "$1/precious"; mount --bind "$1" "$2/in side"', other, directory);
  await apply(proa, snapshotOf("through", `data-${podOn.server}`));
  await eventually(async () => {
    const message = await proa.kubectl(["get", "volumesnapshot/through", "-o", "jsonpath={.status.error.message}"]);
    expect(message).toContain("in side is a mount point");
  });

  const { volumeName } = (await pods.read(`persistentvolumeclaims/data-${podOn.server}`)).spec;
  await proa.kubectl(["delete", "statefulset,pod,volumesnapshot,pvc", "--all", "--wait=false"]);
  await pods.untilEvent(volumeName, /in side is a mount point: unmount it/);
  await pods.onHost('test -e "$1/rows"; umount "$1/in side"', directory);
  await untilNoTraces(proa, Object.values(hosts));
  expect(await pods.onHost('ls "$1"', other)).toBe("precious\n");
});
