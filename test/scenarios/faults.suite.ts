import { afterAll, beforeAll, expect, test } from "vitest";
import { DEPLOYMENTS, REPLICA_SETS } from "../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS, PODS, SECRETS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../internal/api/generated/discovery-v1.ts";
import { controllerReference } from "../../internal/api/owners.ts";
import { ignoring } from "../../internal/api/status.ts";
import { startPart } from "../support/running.ts";
import { countOf, podOf, Scenario, workloadOf } from "../support/scenario.ts";
import { intercepted, lagging, startControllers, WRITES, watchedClock } from "../support/scenario-controllers.ts";
import { addSimulatedNodes, runSimulatedNodes } from "../support/simulated-nodes.ts";
import { rolledOut } from "./deployment.suite.ts";

const QUIET = { write() {} };

/** What proa's controllers promise beyond upstream's. `start` brings up an API server without controllers. */
export function faultScenarios(start): void {
  const running = new AsyncDisposableStack();
  const api = {};
  beforeAll(async () => {
    const { client, clientFor } = await start(running);
    Object.assign(api, { client, clientFor });
    await addSimulatedNodes(client);
    running.use(startPart((signal) => runSimulatedNodes(client, signal)));
  });
  afterAll(() => running.disposeAsync());

  async function expectExactRollouts() {
    const s = await Scenario.open(api.client);
    await using pods = await s.record(PODS);
    await using sets = await s.record(REPLICA_SETS);
    await s.create(SERVICES, "web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
    await s.create(DEPLOYMENTS, "web", workloadOf(4));
    await rolledOut(s);
    await s.patch(DEPLOYMENTS, "web", { spec: { template: podOf("two") } });
    await rolledOut(s);
    await expect
      .poll(async () => (await s.list(ENDPOINT_SLICES)).map(({ endpoints }) => endpoints?.length))
      .toEqual([4]);
    expect([countOf(await sets.seen(), "ADDED"), countOf(await pods.seen(), "ADDED")]).toEqual([2, 8]);
    await s.delete(DEPLOYMENTS, "web", "Foreground");
    await s.untilGone(DEPLOYMENTS, "web");
    expect(await s.list(PODS)).toEqual([]);
  }

  test("writes whose answers are lost make no extra pod or ReplicaSet", async () => {
    let writes = 0;
    const clientFor = intercepted(lagging(api.clientFor), async (method, args, call) => {
      const answer = await call(...args);
      if (WRITES.includes(method) && writes++ % 2 === 0) throw new Error("the connection was lost");
      return answer;
    });
    await using _ = startControllers(clientFor, QUIET);
    await expectExactRollouts();
  });

  test("a create that lands after it has been given up on makes no extra pod", async () => {
    let first: (() => Promise<unknown>) | undefined;
    let creates = 0;
    const clientFor = intercepted(api.clientFor, async (method, args, call) => {
      if (method !== "create" || args[0] !== PODS) return await call(...args);
      if (++creates === 2) await first();
      if (creates > 1) return await call(...args);
      first = () => call(...args);
      throw new Error("no answer in time");
    });
    await using _ = startControllers(clientFor, QUIET);
    await expectExactRollouts();
  });

  test("controllers that are stopped after every few writes converge exactly", async () => {
    await using _ = startPart(async (signal) => {
      for (let life = 0; !signal.aborted; life++) {
        const end = Promise.withResolvers();
        signal.addEventListener("abort", end.resolve);
        let writesLeft = 1 + (life % 5);
        const sent = [];
        const clientFor = intercepted(api.clientFor, async (method, args, call) => {
          if (!WRITES.includes(method)) return await call(...args);
          if (writesLeft-- <= 0) throw new Error("stopped");
          // Without its signal, so that what was sent has landed before the next life reads.
          const write = call(...args.slice(0, -1), { ...args.at(-1), signal: undefined });
          sent.push(write);
          if (writesLeft > 0) return await write;
          await write.finally(end.resolve);
          throw new Error("stopped");
        });
        await using _controllers = startControllers(clientFor, QUIET);
        await end.promise;
        signal.removeEventListener("abort", end.resolve);
        await Promise.allSettled(sent);
      }
    });
    await expectExactRollouts();
  });

  test("the garbage collector trusts no cache that lacks an owner, or a dependent to orphan", async () => {
    const clientFor = intercepted(api.clientFor, (method, args, call) => {
      const isFrozen = method === "watch" && args[0].plural === "configmaps" && args[1].metadataOnly;
      if (isFrozen) frozen.resolve();
      return isFrozen ? call(args[0], args[1], () => {}) : call(...args);
    });
    const frozen = Promise.withResolvers();
    await using _ = startControllers(clientFor);
    await frozen.promise;
    const s = await Scenario.open(api.client);
    const ownedBy = (resource, owner) => ({ metadata: { ownerReferences: [controllerReference(resource, owner)] } });
    await s.create(SECRETS, "kept", ownedBy(CONFIG_MAPS, await s.create(CONFIG_MAPS, "unseen-owner")));
    await s.create(CONFIG_MAPS, "unseen-dependent", ownedBy(SECRETS, await s.create(SECRETS, "owner")));
    await s.delete(SECRETS, "owner", "Orphan");
    await s.untilGone(SECRETS, "owner");
    expect((await s.get(CONFIG_MAPS, "unseen-dependent")).metadata.ownerReferences).toBeUndefined();
    expect(await s.get(SECRETS, "kept")).toBeDefined();
  });

  test("the garbage collector misses no owner that goes while the kinds are still being listed", async () => {
    const [ownerKey, key] = ["owner", "dependent"].map((name) => ({ namespace: "default", name }));
    const owner = await api.client.create(CONFIG_MAPS, { metadata: ownerKey });
    await api.client.create(SECRETS, {
      metadata: { ...key, ownerReferences: [controllerReference(CONFIG_MAPS, owner)] },
    });
    const turnOf = ({ plural }) => ({ secrets: -1, configmaps: 1 })[plural] ?? 0;
    const clientFor = intercepted(api.clientFor, async (method, args, call) => {
      if (method === "discover") return (await call(...args)).toSorted((a, b) => turnOf(a) - turnOf(b));
      const listsOwners = method === "list" && args[0].plural === "configmaps" && args[1].metadataOnly;
      if (listsOwners) await ignoring("NotFound", api.client.delete(CONFIG_MAPS, ownerKey));
      return await call(...args);
    });
    await using _ = startControllers(clientFor);
    await expect.poll(() => ignoring("NotFound", api.client.get(SECRETS, key))).toBeUndefined();
  });

  test("a settled cluster holds no timer but for heartbeats, and a new start on it writes nothing", async () => {
    // What is further off is the wait for a heartbeat, which simulated nodes never send.
    const { clock, timers } = watchedClock((delayMs) => delayMs < 3_600_000);
    const logged = [];
    const write = (line) => logged.push(line);
    const writes = [];
    const clientFor = intercepted(api.clientFor, (method, args, call) => {
      if (WRITES.includes(method)) writes.push(`${method} ${args[0].plural} ${args[1].metadata?.namespace}`);
      return call(...args);
    });
    {
      await using _ = startControllers(api.clientFor, { clock, write });
      const s = await Scenario.open(api.client);
      await s.create(SERVICES, "web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
      await s.create(DEPLOYMENTS, "web", workloadOf(2));
      await rolledOut(s);
      await expect.poll(async () => (await s.list(ENDPOINT_SLICES))[0]?.endpoints?.length).toBe(2);
      await expect.poll(() => timers.size).toBe(0);
    }
    await using _ = startControllers(clientFor, { write });
    // Once a new workload has rolled out, the controllers have looked at all that was there before it.
    const probe = await Scenario.open(api.client);
    await probe.create(DEPLOYMENTS, "web", workloadOf(1));
    await rolledOut(probe);
    expect(writes.filter((write) => !write.endsWith(probe.namespace))).toEqual([]);
    expect(logged).toEqual([]);
  });
}
