import { setTimeout } from "node:timers/promises";
import type { Host } from "../../internal/sandbox/host.ts";
import { waitFor } from "../../internal/sandbox/wait.ts";
import { startMembers } from "../../test/e2e/raft/members.ts";
import { toolPath } from "../../test/support/tools.ts";
import { etcdFlags } from "./contenders.ts";
import type { Scenario } from "./scenario.ts";

const WRITE_INTERVAL_MS = 10;
const WARM_UP_MS = 2000;
const AFTERMATH_MS = 6000;
const VALUE = Buffer.alloc(8000).toString("base64");

interface StoreMember {
  host: Host;
  isLeader(): Promise<boolean>;
  put(): Promise<unknown>;
}

/** Stores alone, on three hosts: proa's Raft, or upstream's etcd. */
export const leaderDeath: Scenario = {
  name: "leader death",
  async run(_prepare, host, _settings, { network, contender }) {
    const hosts = [host, await network.addHost(), await network.addHost()];
    const members = await (contender.name === "proa" ? startProaStore(hosts) : startEtcd(hosts));
    const leads = await Promise.all(members.map((member) => member.isLeader()));
    const [leader, follower] = [members[leads.indexOf(true)], members[leads.indexOf(false)]];
    if (leader === undefined || follower === undefined) throw new Error("the store has no leader");

    // A write starts whether or not the last has ended, so the pause does not depend on a client's time-out.
    const acknowledgedMs: number[] = [];
    const write = (): Promise<unknown> => follower.put().then(() => acknowledgedMs.push(performance.now()));
    const writing = setInterval(() => write().catch(() => {}), WRITE_INTERVAL_MS);
    try {
      await setTimeout(WARM_UP_MS);
      acknowledgedMs.splice(0, acknowledgedMs.length - 1);
      await leader.host.cut();
      await setTimeout(AFTERMATH_MS);
    } finally {
      clearInterval(writing);
    }
    await write();
    const value = Math.max(...acknowledgedMs.map((ms, index) => ms - (acknowledgedMs[index - 1] ?? ms))) / 1000;
    return [{ measure: "Pause in writes when the store's leader dies", unit: "s", value }];
  },
};

async function startProaStore(hosts: Host[]): Promise<StoreMember[]> {
  return (await startMembers(hosts)).map((member) => ({
    host: member.host,
    isLeader: async () => (await member.call<{ isLeader: boolean }>("status")).isLeader,
    put: () => member.call("put", { key: "key", value: "" }),
  }));
}

function startEtcd(hosts: Host[]): Promise<StoreMember[]> {
  return Promise.all(
    hosts.map(async (host) => {
      await host.start(toolPath("etcd"), etcdFlags(host, hosts, "http"));
      const url = `http://127.0.0.1:${await host.forward(2379)}/v3`;
      const call = async (path: string, body: object): Promise<{ leader: string; header: { member_id: string } }> => {
        const request = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(10_000) };
        const response = await fetch(`${url}/${path}`, request);
        if (!response.ok) throw new Error(await response.text());
        return JSON.parse(await response.text());
      };
      const put = (): Promise<unknown> => call("kv/put", { key: btoa("key"), value: VALUE });
      const isServing = (): Promise<boolean> => put().then(Boolean, () => false);
      await waitFor(`etcd on ${host.name}`, isServing, { timeoutMs: 60_000, intervalMs: 50 });
      const isLeader = async (): Promise<boolean> => {
        const { leader, header } = await call("maintenance/status", {});
        return leader === header.member_id;
      };
      return { host, isLeader, put };
    }),
  );
}
