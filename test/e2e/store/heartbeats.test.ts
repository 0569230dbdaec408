import { expect, test } from "vitest";
import { openNetwork, startProa } from "../../support/index.ts";

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const timeOf = (second) => `2030-01-01T00:00:0${second}.000000Z`;

test.each([
  { flags: [], keptSecond: 1 },
  { flags: ["--durable-heartbeats"], keptSecond: 3 },
])(
  "with $flags a crash keeps renewal $keptSecond of 3 and all else, and revisions rise",
  async ({ flags, keptSecond }) => {
    await using network = await openNetwork();
    const proa = await startProa(await network.addHost(), { flags: ["--disable-agent", ...flags] });
    const call = async (...args) => JSON.parse((await (await proa.connect()).request(...args)).body);
    let lease = await call("POST", LEASES, { metadata: { name: "a" }, spec: { renewTime: timeOf(0) } });
    for (const second of [1, 2, 3]) {
      await call("POST", CONFIG_MAPS, { metadata: { name: `before-${second}` } });
      lease = await call("PUT", `${LEASES}/a`, { ...lease, spec: { renewTime: timeOf(second) } });
    }
    expect(await call("GET", `${LEASES}/a`)).toEqual(lease);

    await proa.kill();
    await proa.start();
    const { metadata, items } = await call("GET", LEASES);
    expect(items).toMatchObject([{ spec: { renewTime: timeOf(keptSecond) } }]);
    expect(Number(metadata.resourceVersion)).toBeGreaterThanOrEqual(Number(lease.metadata.resourceVersion));
    expect(await call("GET", `${CONFIG_MAPS}/before-3`)).toMatchObject({ kind: "ConfigMap" });
    if (keptSecond === 3) return;
    const watched = await call("GET", `${LEASES}?watch=1&resourceVersion=${lease.metadata.resourceVersion}`);
    expect(watched).toMatchObject({ type: "ERROR", object: { code: 410 } });
  },
);
