import { join } from "node:path";
import { expect } from "vitest";
import { isConditionTrue } from "../../internal/api/conditions.ts";
import { NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { openNetwork } from "../../internal/sandbox/network.ts";
import { hostProgramPod } from "./manifests.ts";
import { startAgent } from "./mixed-clusters.ts";
import { eventually } from "./pods.ts";
import { placeTestImage, startProa } from "./proa.ts";
import { checkout } from "./tools.ts";

export const PEER = join(checkout, "test/support/peer-program.ts");
export const DUAL_STACK = ["--cluster-cidr=10.42.0.0/16,fd42::/56", "--service-cidr=10.43.0.0/16,fd43::/112"];

export const ipv6Of = ({ address }) => `fd00::${address.split(".").at(-1)}`;
export const urlOf = (address, port = 80) => `http://${address.includes(":") ? `[${address}]` : address}:${port}/`;

/** The spec of a pod that runs the peer program. */
export function peerSpec(name, more = {}, container = {}) {
  const ports = [80, 81].map((containerPort) => ({ name: `serve-${containerPort}`, containerPort }));
  const readinessProbe = { tcpSocket: { port: 9000 }, periodSeconds: 1 };
  const command = [process.execPath, PEER, name];
  return { ...hostProgramPod({ command, paths: [PEER], container: { ports, readinessProbe, ...container } }), ...more };
}

/** A server and two agents that have joined it, named a, b and c, and a host outside the cluster. */
export class ThreeNodes {
  readonly hosts = {};
  readonly agents = {};
  proa;
  client;
  api;
  #token;

  /** `prepare` gets each node's host before proa starts there. */
  async open(stack, { flags = [], prepare = async (_host) => {} } = {}) {
    const network = stack.use(await openNetwork());
    for (const name of ["a", "b", "c", "outside"]) {
      this.hosts[name] = await network.addHost({ name });
      await this.addIpv6(name);
      if (name !== "outside") await prepare(this.hosts[name]);
    }
    this.proa = await startProa(this.hosts.a, { flags });
    this.api = await this.proa.connect();
    this.client = await connect({ server: this.api.url, ...this.api.tls }, { userAgent: "test" });
    this.#token = (await this.hosts.a.readFile("/var/lib/proa/server/token")).trim();
    for (const name of ["b", "c"]) {
      await placeTestImage(this.hosts[name]);
      await this.startAgent(name);
    }
    await this.hosts.outside.start(process.execPath, [PEER, "outside"]);
    await eventually(async () => expect(await this.ask("outside", "reach", [], 1)).toEqual([]));
  }

  async addIpv6(name) {
    await this.run(name, `ip address add ${ipv6Of(this.hosts[name])}/64 dev eth0 nodad`);
  }

  async startAgent(name) {
    this.agents[name] = await startAgent(this.hosts[name], [`--server=https://${this.hosts.a.address}:6443`], {
      PROA_TOKEN: this.#token,
    });
  }

  untilReady() {
    return eventually(async () => {
      const { items } = await this.client.list(NODES);
      expect(
        items.filter(({ status }) => isConditionTrue(status.conditions, "Ready")),
        await this.logs(),
      ).toHaveLength(3);
    });
  }

  async run(name, script) {
    return (await this.hosts[name].run("sh", ["-ec", script])).stdout;
  }

  /** Resolves with its addresses, once it is ready. */
  async startPeer(key, nodeName, labels = {}) {
    const [name, namespace = "default"] = key.split("/").reverse();
    const metadata = { namespace, name, labels: { app: name, ...labels } };
    await eventually(() => this.client.create(PODS, { metadata, spec: peerSpec(name, { nodeName }) }));
    return await eventually(async () => {
      const { status } = await this.client.get(PODS, metadata);
      expect(isConditionTrue(status.conditions, "Ready"), JSON.stringify(status)).toBe(true);
      return status.podIPs.map(({ ip }) => ip);
    });
  }

  /** Runs a task of the peer program: outside, or in a pod by way of the API server and the node's tunnel. */
  async ask(key, ...task) {
    if (key === "outside") {
      const url = `http://127.0.0.1:${await this.hosts.outside.forward(9000)}`;
      return await (
        await fetch(url, { method: "POST", body: JSON.stringify(task), headers: { connection: "close" } })
      ).json();
    }
    const [name, namespace = "default"] = key.split("/").reverse();
    return JSON.parse(
      (await this.api.request("POST", `/api/v1/namespaces/${namespace}/pods/${name}:9000/proxy/`, task)).body,
    );
  }

  apply(...items) {
    const stdin = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    return this.proa.kubectl(["apply", "--server-side", "--validate=false", "-f", "-"], { stdin });
  }

  async logs() {
    const agents = Object.entries(this.agents).map(([name, agent]) => [name, agent.log()]);
    return [["a", await this.proa.log()], ...agents]
      .map(([name, text]) => `--- ${name}\n${text.slice(-3000)}`)
      .join("");
  }
}

export function service(name, spec = {}, namespace = "default") {
  const ports = [{ name: "web", port: 80 }];
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { namespace, name },
    spec: { selector: { app: name }, ports, ...spec },
  };
}

export function ingress(name, spec = {}, namespace = "default") {
  const paths = [{ path: "/", pathType: "Prefix", backend: { service: { name, port: { number: 80 } } } }];
  const rules = [{ host: `${name}.test`, http: { paths } }];
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { namespace, name },
    spec: { rules, ...spec },
  };
}
