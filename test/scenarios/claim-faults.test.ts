import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { EVENTS, NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { RESOURCE_CLAIMS } from "../../internal/api/generated/resource-v1.ts";
import { VOLUME_ATTACHMENTS } from "../../internal/api/generated/storage-v1.ts";
import { forbiddenError } from "../../internal/api/status.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { CLAIM_CONTROLLERS } from "../../internal/control/controllers/claims.ts";
import { DEFAULT_PROFILE } from "../../internal/control/scheduler/settings.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { fullRun } from "../support/full-run.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { CLAIMS, Claims, DELAYED, startScheduler, VOLUMES } from "../support/scenario-claims.ts";
import { intercepted, lagging, startControllers, WRITES, watchedClock } from "../support/scenario-controllers.ts";
import { DRIVER, NODE_A, NODE_B } from "../support/simulated-storage.ts";
import { addDisk } from "./attachments.suite.ts";
import { expectExactLives } from "./claim-life.suite.ts";
import { startStandIns } from "./claims.suite.ts";

const MINUTE_MS = 60_000;
const OWN = `controllers=${Object.keys(CLAIM_CONTROLLERS)}`;
const OTHERS = "controllers=serviceaccount,garbagecollector,pvc-protection,pv-protection";

/** A cluster with stand-ins, and the controllers that are not under test. */
async function openCluster(running) {
  const api = running.use(await openTestApiServer());
  running.use(startControllers(api.clientFor, { args: [OTHERS] }));
  const disks = await startStandIns(running, api.client);
  const c = new Claims(await Scenario.open(api.client));
  const start = (clientFor = api.clientFor, { args = [], scheduler = {}, ...options } = {}) => {
    const parts = running.use(new AsyncDisposableStack());
    parts.use(startControllers(clientFor, { args: [OWN, ...args], write() {}, ...options }));
    parts.use(startScheduler(clientFor, scheduler));
    return parts;
  };
  return { api, c, s: c.s, disks, start };
}

/** While `isBlind`, the watches of whole objects of these kinds deliver nothing. */
function blindTo(clientFor, ...resources) {
  const held = [];
  const eyes = {
    isBlind: false,
    open() {
      eyes.isBlind = false;
      for (const deliver of held.splice(0)) deliver();
    },
    clientFor: intercepted(clientFor, (method, args, call) => {
      const [resource, options, onEvent] = args;
      if (method !== "watch" || !resources.includes(resource)) return call(...args);
      return call(resource, options, (event) => (eyes.isBlind ? held.push(() => onEvent(event)) : onEvent(event)));
    }),
  };
  return eyes;
}

test.each([
  { name: "", wrap: (clientFor) => clientFor },
  ...(fullRun ? [{ name: ", with caches that lag", wrap: lagging }] : []),
])(
  "controllers and a scheduler that die at every write lose and leak nothing$name",
  { timeout: 240_000 },
  async ({ wrap }) => {
    await using running = new AsyncDisposableStack();
    const { api, c, disks, start } = await openCluster(running);
    let lives = 0;
    await using _ = startPart(async (signal) => {
      for (; !signal.aborted; lives++) {
        const death = Promise.withResolvers();
        let isDead = false;
        // A life's one write lands, and is never answered.
        const mortal = intercepted(wrap(api.clientFor), async (method, args, call) => {
          if (isDead || args[0] === EVENTS) throw new Error("killed");
          if (![...WRITES, "createOn"].includes(method)) return await call(...args);
          isDead = true;
          await call(...args.slice(0, -1), { ...args.at(-1), signal: undefined }).finally(death.resolve);
          throw new Error("killed");
        });
        await using _life = start(mortal);
        signal.addEventListener("abort", death.resolve);
        await death.promise;
        signal.removeEventListener("abort", death.resolve);
      }
    });
    await expectExactLives(c, disks);
    expect(lives).toBeGreaterThan(40);
  },
);

describe("with a cache that stands still", () => {
  test("a volume is not released because its claim is unseen", async () => {
    await using running = new AsyncDisposableStack();
    const { api, c, s, start } = await openCluster(running);
    const eyes = blindTo(api.clientFor, CLAIMS);
    start(eyes.clientFor);
    await c.addVolume("first", { storageClassName: "other" });
    eyes.isBlind = true;
    const { namespace, name, uid } = (await c.addClaim("data")).metadata;
    await using volumes = await s.record(VOLUMES);
    await s.create(VOLUMES, c.global("made"), {
      spec: { ...(await s.get(VOLUMES, c.global("first"))).spec, claimRef: { namespace, name, uid } },
    });
    // The binder takes volumes in order.
    await c.addVolume("later", { storageClassName: "other" });
    eyes.open();
    expect(await c.volumeOf("data")).toBe("made");
    expect((await volumes.seen()).map(({ object }) => object.status.phase)).not.toContain("Released");
  });

  test("a volume is neither attached twice, nor taken from under a mount", async () => {
    await using running = new AsyncDisposableStack();
    const { api, c, s, start } = await openCluster(running);
    const eyes = blindTo(api.clientFor, VOLUME_ATTACHMENTS, NODES);
    start(eyes.clientFor);
    const disk = await addDisk(c);
    await c.addPod("warm-up", { claims: ["data"], nodeName: NODE_A });
    await disk.untilOn(NODE_A);
    await c.removePod("warm-up");
    await disk.untilOn();
    eyes.isBlind = true;
    await disk.setInUse(NODE_A, true);
    await c.addPod("old", { claims: ["data"], nodeName: NODE_A });
    await s.untilCount(VOLUME_ATTACHMENTS, 1);
    await c.removePod("old");
    await c.addPod("new", { claims: ["data"], nodeName: NODE_B });
    await s.untilEvent("new", expect.stringContaining("Volume is already exclusively attached to one node"));
    expect((await disk.places()).attachments).toEqual([NODE_A]);
    eyes.open();
    await disk.setInUse(NODE_A, false);
    await disk.untilOn(NODE_B);
  });

  test.each(["is answered", "is not answered", "lands late"])(
    "a device is not given again when its write %s",
    async (fate) => {
      await using running = new AsyncDisposableStack();
      const { api, c, s, start } = await openCluster(running);
      const eyes = blindTo(api.clientFor, RESOURCE_CLAIMS);
      let late: (() => Promise<unknown>) | undefined;
      const clientFor = intercepted(eyes.clientFor, async (method, args, call) => {
        const allocates = method === "update" && args[0] === RESOURCE_CLAIMS && args[2].subresource === "status";
        if (!allocates || !eyes.isBlind || fate === "is answered") return await call(...args);
        if (fate === "lands late") late ??= () => call(...args);
        else await call(...args);
        throw new Error("the connection was lost");
      });
      start(clientFor);
      await c.addDeviceClass();
      for (const name of ["first", "second"]) await c.addDeviceClaim(name);
      await c.addPod("first", { devices: ["first"] });
      await c.untilRefused("first", "cannot allocate all claims");
      eyes.isBlind = true;
      await c.addSlice("a", { only: {} }, { nodeName: NODE_A });
      if (fate === "lands late") await s.untilEvent("first", expect.stringContaining("the connection was lost"));
      else await c.nodeOf("first");

      await c.addPod("second", { devices: ["second"] });
      await c.untilRefused("second", "cannot allocate all claims");
      await late?.();
      eyes.open();
      expect([await c.nodeOf("first"), await c.devicesOf("first")]).toEqual([NODE_A, "one=only"]);
      await c.removePod("first");
      await c.nodeOf("second");
    },
  );
});

test("a device whose write is refused goes to the pod that was waiting for it", async () => {
  await using running = new AsyncDisposableStack();
  const { api, c, s, start } = await openCluster(running);
  const [asked, refusal] = [Promise.withResolvers(), Promise.withResolvers()];
  const clientFor = intercepted(api.clientFor, (method, args, call) => {
    if (method !== "update" || args[0] !== RESOURCE_CLAIMS || args[1].metadata.name !== "first") return call(...args);
    asked.resolve();
    return refusal.promise;
  });
  start(clientFor);
  await c.addDeviceClass();
  await c.addSlice("a", { only: {} }, { nodeName: NODE_A });
  for (const name of ["first", "second"]) await c.addDeviceClaim(name);
  await c.addPod("first", { devices: ["first"] });
  await asked.promise;
  await c.addPod("second", { devices: ["second"] });
  await c.untilRefused("second", "cannot allocate all claims");
  refusal.reject(forbiddenError(RESOURCE_CLAIMS, "first", "a policy says no"));
  await c.nodeOf("second");
  await s.untilEvent("first", expect.stringContaining("a policy says no"));
});

describe("a volume that a node does not unmount", () => {
  const notReady = (s) =>
    s.patch(NODES, NODE_A, { status: { conditions: [{ type: "Ready", status: "Unknown" }] } }, "status");
  test.each([
    { name: "is taken from one that is not ready after six minutes", fail: notReady, isTaken: true },
    {
      name: "is taken from one that was deleted after six minutes",
      fail: (s) => s.delete(NODES, NODE_A),
      isTaken: true,
    },
    { name: "stays on one that is ready", fail() {}, isTaken: false },
    { name: "stays if so told", fail: notReady, isTaken: false, args: ["disable-force-detach-on-timeout=true"] },
  ])("$name", async ({ fail, isTaken, args }) => {
    await using running = new AsyncDisposableStack();
    const { c, s, start } = await openCluster(running);
    const before = start();
    const disk = await addDisk(c);
    await disk.setInUse(NODE_A, true);
    await c.addPod("old", { claims: ["data"], nodeName: NODE_A });
    await disk.untilOn(NODE_A);
    // All that follows is news to the next controller.
    await before.disposeAsync();
    await c.removePod("old");
    await fail(s);
    await c.addPod("new", { claims: ["data"], nodeName: NODE_B });
    const clock = new FakeClock(Date.now());
    start(undefined, { clock, args });
    await s.untilEvent("new", expect.stringContaining("Multi-Attach error"));
    await clock.advance(6 * MINUTE_MS - 1000);
    expect([clock.pendingTimers, (await disk.places()).attachments]).toEqual([Number(isTaken), [NODE_A]]);
    const later = async () => clock.advance(1000).then(disk.places);
    if (isTaken) await expect.poll(later).toEqual({ attachments: [NODE_B], reports: [NODE_B] });
  });
});

test("a new start detaches what lost its volume meanwhile, and otherwise writes nothing and sets no timer", async () => {
  await using running = new AsyncDisposableStack();
  const { api, c, s, start } = await openCluster(running);
  const before = start();
  const other = new Claims(await Scenario.open(api.client));
  const disks = [await addDisk(c), await addDisk(other)];
  for (const each of [c, other]) await each.addPod("web", { claims: ["data"], on: NODE_A });
  for (const disk of disks) await disk.untilOn(NODE_A);
  await before.disposeAsync();
  await other.removePod("web");
  await other.s.delete(CLAIMS, "data");
  await s.patch(VOLUMES, other.global("disk"), { metadata: { finalizers: null } });
  await s.delete(VOLUMES, other.global("disk"));
  await other.s.untilGone(CLAIMS, "data");

  const writes = new Set();
  const clientFor = intercepted(api.clientFor, (method, args, call) => {
    if (WRITES.includes(method)) writes.add(`${method} ${args[0].plural}`);
    return call(...args);
  });
  const { clock, timers } = watchedClock();
  start(clientFor, { clock });
  await disks[1].untilOn();
  await expect.poll(() => setImmediate(timers.size)).toBe(0);
  expect([...writes]).toEqual(["patch nodes", "delete volumeattachments"]);
  await disks[0].untilOn(NODE_A);
});

test("pods that wait for a dead provisioner hold up no other, and are told when the wait is over", async () => {
  await using running = new AsyncDisposableStack();
  const { c, s, start } = await openCluster(running);
  const profileOf = (name, bindTimeoutMs) => ({
    ...DEFAULT_PROFILE,
    name,
    args: { ...DEFAULT_PROFILE.args, VolumeBinding: { bindTimeoutMs } },
  });
  start(undefined, { scheduler: { profiles: [profileOf("default-scheduler", 600_000), profileOf("hasty", 50)] } });
  await c.addClass({ ...DELAYED, provisioner: `dead.${DRIVER}` });
  await c.addClaim("data");
  await Promise.all(Array.from({ length: 140 }, (_, index) => c.addPod(`waiting-${index}`, { claims: ["data"] })));
  await c.addPod("free");
  await c.nodeOf("free");
  await c.addPod("hasty", { claims: ["data"], schedulerName: "hasty" });
  await c.untilRefused("hasty", "binding volumes: a claim is still unbound after 0.05 s");
  expect((await s.list(PODS)).filter(({ spec }) => spec.nodeName)).toHaveLength(1);
});
