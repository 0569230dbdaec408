import { expect, test } from "vitest";
import { openNetwork, startProa } from "../../support/index.ts";

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const timeOf = (second) => `2030-01-01T00:00:0${second}.000000Z`;

test.each([
  { flags: [], keptSecond: 0 },
  { flags: ["--durable-heartbeats"], keptSecond: 3 },
])(
  "with $flags a crash keeps renewal $keptSecond of 3 and all else, and revisions rise",
  async ({ flags, keptSecond }) => {
    await using network = await openNetwork();
    const proa = await startProa(await network.addHost(), { flags: ["--disable-agent", ...flags] });
    const call = async (...args) => JSON.parse((await (await proa.connect()).request(...args)).body);
    let lease;
    let other;
    const readLease = () => call("GET", `${LEASES}/${lease.metadata.name}`);
    /** Returns how many writes others made meanwhile: a renewal that meets a commit goes to disk with it. */
    const renewThrice = async () => {
      lease = await call("POST", LEASES, { metadata: { generateName: "a-" }, spec: { renewTime: timeOf(0) } });
      const { name, resourceVersion: first } = lease.metadata;
      for (const second of [1, 2, 3]) {
        other = await call("POST", CONFIG_MAPS, { metadata: { generateName: "before-" } });
        lease = await call("PUT", `${LEASES}/${name}`, { ...lease, spec: { renewTime: timeOf(second) } });
      }
      return lease.metadata.resourceVersion - first - 6;
    };
    // A server's very first renewal is stored.
    await renewThrice();
    await expect.poll(renewThrice).toBe(0);
    expect(await readLease()).toEqual(lease);

    await proa.kill();
    await proa.start();
    const { metadata } = await call("GET", LEASES);
    expect(await readLease()).toMatchObject({ spec: { renewTime: timeOf(keptSecond) } });
    expect(Number(metadata.resourceVersion)).toBeGreaterThanOrEqual(Number(lease.metadata.resourceVersion));
    expect(await call("GET", `${CONFIG_MAPS}/${other.metadata.name}`)).toEqual(other);
    if (keptSecond === 3) return;
    const watched = await call("GET", `${LEASES}?watch=1&resourceVersion=${lease.metadata.resourceVersion}`);
    expect(watched).toMatchObject({ type: "ERROR", object: { code: 410 } });
  },
);
