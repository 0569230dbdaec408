// The network scenarios' hand on the test host: network-program.ts KUBECONFIG TASK [ARGUMENT...]. It prints its figures as JSON.
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer, connect as dial } from "node:net";
import { setTimeout } from "node:timers/promises";
import { CONFIG_MAPS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../internal/api/generated/discovery-v1.ts";
import { INGRESSES } from "../../internal/api/generated/networking-v1.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { Connections } from "../../internal/client/http/connections.ts";
import { readKubeconfig } from "../../internal/client/http/kubeconfig.ts";
import { inParallel, quantile } from "./load.ts";

const [kubeconfig = "", task = "", ...given] = process.argv.slice(2);
const client = await connect(kubeconfig, { userAgent: "bench" });
const namespace = "default";
const [HTTP_PORT, TCP_PORTS] = [9080, [9081, 9082]];
const CHANGES = 21;
const QUERY_MS = 10_000;
const GIVE_UP_MS = 300_000;

const TASKS: Record<string, (...texts: string[]) => Promise<number[]>> = {
  async serve() {
    createServer((_, response) => response.end("x".repeat(1024))).listen(HTTP_PORT);
    for (const port of TCP_PORTS)
      createTcpServer((socket) => socket.on("error", () => {}).end(String(port))).listen(port);
    return await new Promise(() => {});
  },

  /** From sending the change until a new connection meets the new endpoint. */
  async change(address = "", count, pauseMs) {
    const present = (await client.list(SERVICES, { namespace, metadataOnly: true })).items.length;
    await inParallel(Number(count) - present - 1, (index) => {
      const pods = [1, 2].map(
        (last) => `10.42.${100 + ((present + index) >> 6)}.${((present + index) % 64) * 2 + last}`,
      );
      return addService(`filler-${present + index}`, pods, 8080);
    });
    const name = `changing-${count}`;
    const clusterIp = await addService(name, [address], HTTP_PORT);
    const times = [];
    for (let round = 0; round <= CHANGES; round++) {
      const port = TCP_PORTS[round % 2];
      const startMs = performance.now();
      const patched = client.patch(
        ENDPOINT_SLICES,
        { namespace, name },
        { type: "merge", body: { ports: [{ name: "", port }] } },
      );
      if (round === 0) await patched.then(() => setTimeout(3000));
      while ((await greeting(clusterIp)) !== String(port)) {
        if (performance.now() - startMs > GIVE_UP_MS) throw new Error("the change never took effect");
        await setTimeout(1);
      }
      if (round > 0) times.push(performance.now() - startMs);
      await patched.then(() => setTimeout(Number(pauseMs)));
    }
    return [quantile(times, 0.5)];
  },

  async publish(address = "") {
    await addService("web", [address], HTTP_PORT);
    const paths = [
      { path: "/", pathType: "Prefix" as const, backend: { service: { name: "web", port: { number: 80 } } } },
    ];
    await client.create(INGRESSES, { metadata: { namespace, name: "web" }, spec: { rules: [{ http: { paths } }] } });
    return [];
  },

  async fill() {
    const data = { text: "x".repeat(2000) };
    await inParallel(2000, (index) =>
      client.create(CONFIG_MAPS, { metadata: { namespace, name: `filler-${index}` }, data }),
    );
    return [];
  },

  async flood() {
    const connections = new Connections(await readKubeconfig(kubeconfig));
    const list = async (): Promise<never> => {
      for (;;) {
        await once(connections.request({ ":path": "/api/v1/configmaps" }, undefined).resume(), "end");
        console.error("listed");
      }
    };
    return await Promise.all(Array.from({ length: 8 }, list));
  },

  async resolve(server = "") {
    const resolver = new Resolver({ timeout: 5000 });
    resolver.setServers([server]);
    const ask = () => resolver.resolve4("kubernetes.default.svc.cluster.local");
    for (let tries = 0; tries < 600 && !(await ask().catch(() => setTimeout(100))); ) tries++;
    const times = [];
    for (const endMs = performance.now() + QUERY_MS; performance.now() < endMs; await setTimeout(5)) {
      const startMs = performance.now();
      await ask();
      times.push(performance.now() - startMs);
    }
    return [quantile(times, 0.5), quantile(times, 0.99)];
  },
};

async function addService(name: string, addresses: string[], port: number): Promise<string> {
  const { spec } = await client.create(SERVICES, { metadata: { namespace, name }, spec: { ports: [{ port: 80 }] } });
  await client.create(ENDPOINT_SLICES, {
    metadata: { namespace, name, labels: { "kubernetes.io/service-name": name } },
    addressType: "IPv4",
    ports: [{ name: "", port }],
    endpoints: addresses.map((address) => ({ addresses: [address], conditions: { ready: true } })),
  });
  return spec.clusterIP ?? "";
}

function greeting(address: string): Promise<string> {
  const socket = dial(80, address);
  const said = once(socket, "data", { signal: AbortSignal.timeout(200) }).then(String, () => "");
  return said.finally(() => socket.destroy());
}

process.stdout.write(JSON.stringify(await TASKS[task]?.(...given)), () => process.exit());
