import { expect, test } from "vitest";
import { BUSYBOX_IMAGE } from "../../../images/busybox.ts";
import { fullRun } from "../../support/full-run.ts";
import { eventually } from "../../support/pods.ts";
import * as on from "../../support/servers.ts";
import { apply, DATA_MOUNT, statefulSetOf } from "../storage/local-path-objects.ts";

const SPREAD = { labelSelector: { matchLabels: { app: "db" } }, topologyKey: "kubernetes.io/hostname" };
const ONE_ON_EACH = statefulSetOf("db", 3, {
  terminationGracePeriodSeconds: 1,
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [SPREAD] } },
  containers: [{ name: "main", image: BUSYBOX_IMAGE, command: ["sleep", "3600"], ...DATA_MOUNT }],
});
// Several times, since the Service picks a server at random.
const REACH_THE_API = "for try in 1 2 3 4 5 6; do nc -w 3 kubernetes.default 443 -e true || exit 1; done";

test.runIf(fullRun)("three servers that run pods outlast the loss of each in turn", { timeout: 900_000 }, async () => {
  await using stack = new AsyncDisposableStack();
  const { servers } = await on.prepareServers(stack, ["a", "b", "c"]);
  const [a, b, c] = servers;
  await a.start(["--cluster-init"]);
  for (const server of [b, c]) await server.start(on.joining(a));
  await eventually(() => apply(b, ONE_ON_EACH));
  await c.kubectl(["rollout", "status", "statefulset/db", "--timeout=200s"]);
  const { items } = JSON.parse(await a.kubectl(["get", "pods", "-o", "json"]));
  const podOn = ({ host }) => items.find(({ spec }) => spec.nodeName === host.name).metadata.name;
  const run = (through, at, script) =>
    through.kubectl(["exec", podOn(at), "--", "sh", "-c", script], { timeoutMs: 30_000 });
  for (const server of servers) await run(a, server, `echo -n ${server.host.name} >/data/owner`);

  for (const lost of servers) {
    const [one, other] = servers.filter((server) => server !== lost);
    await lost.host.cut();
    await eventually(() => on.putSecret(one, `without-${lost.host.name}-${Date.now()}`, "acknowledged"));
    await eventually(() => run(one, other, REACH_THE_API));
    await lost.host.boot();
    await lost.start();
    await eventually(async () => expect(await run(other, lost, "cat /data/owner")).toBe(lost.host.name));
  }

  await c.host.cut();
  await eventually(() => a.kubectl(["delete", "node", "c", "--ignore-not-found"]));
  await expect.poll(() => on.membersOf(b)).toEqual(["a", "b"]);
});
