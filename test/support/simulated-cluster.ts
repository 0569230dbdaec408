import { expect } from "vitest";
import { findCondition } from "../../internal/api/conditions.ts";
import {
  EVENTS,
  NAMESPACES,
  NODES,
  type Node,
  PODS,
  type Pod,
  SERVICE_ACCOUNTS,
} from "../../internal/api/generated/core-v1.ts";
import { generateName } from "../../internal/api/names.ts";
import type { Draft } from "../../internal/api/object.ts";
import { ignoring } from "../../internal/api/status.ts";
import type { Client } from "../../internal/client/client.ts";

export interface NodeShape extends Draft<Node["spec"]> {
  labels?: Record<string, string>;
  allocatable?: Record<string, string>;
}

export interface PodShape extends Draft<Pod["spec"]> {
  labels?: Record<string, string>;
  requests?: Record<string, string>;
}

/** Nodes without kubelets, and pods in a new namespace. Disposal removes every node and those pods. */
export class SimulatedCluster {
  readonly client: Client;
  readonly namespace = generateName("simulated-");

  private constructor(client: Client) {
    this.client = client;
  }

  static async open(client: Client): Promise<SimulatedCluster> {
    const cluster = new SimulatedCluster(client);
    await client.create(NAMESPACES, { metadata: { name: cluster.namespace } });
    await ignoring("AlreadyExists", client.create(SERVICE_ACCOUNTS, { metadata: cluster.key("default") }));
    return cluster;
  }

  key(name: string): { namespace: string; name: string } {
    return { namespace: this.namespace, name };
  }

  async addNode(name: string, { labels, allocatable, taints = [], ...spec }: NodeShape = {}): Promise<void> {
    const room = { cpu: "4", memory: "4Gi", pods: "110", ...allocatable };
    await this.client.create(NODES, {
      metadata: { name, labels: { "kubernetes.io/hostname": name, ...labels } },
      spec: { ...spec, taints },
      status: { allocatable: room, capacity: room },
    });
    // Admission marks a new node as not ready.
    await this.patchNode(name, { spec: { taints } });
  }

  /** A scheduler sees nodes and pods through separate watches. This returns once it has seen these nodes. */
  async addNodes(shapes: Record<string, NodeShape>): Promise<void> {
    for (const [name, shape] of Object.entries(shapes)) await this.addNode(name, shape);
    const labels = { seen: this.namespace };
    await this.patchNode(Object.keys(shapes).at(-1) ?? "", { metadata: { labels } });
    await this.addPod("probe", { nodeSelector: labels, tolerations: [{ operator: "Exists" }] });
    await this.nodeOf("probe");
    await this.deletePod("probe");
  }

  async patchNode(name: string, body: unknown, subresource?: string): Promise<void> {
    await this.client.patch(NODES, { name }, { type: "merge", body }, { subresource });
  }

  async addPod(name: string, { labels, requests, ...spec }: PodShape = {}): Promise<void> {
    const limits = Object.fromEntries(Object.entries(requests ?? {}).filter(([resource]) => resource.includes("/")));
    const containers = [{ name: "main", image: "none", resources: { requests, limits } }];
    await this.client.create(PODS, { metadata: { ...this.key(name), labels }, spec: { containers, ...spec } });
  }

  async deletePod(name: string): Promise<void> {
    await this.client.delete(PODS, this.key(name), { gracePeriodSeconds: 0 });
  }

  pod(name: string): Promise<Pod> {
    return this.client.get(PODS, this.key(name));
  }

  /** Waits for the pod to get a node. */
  async nodeOf(name: string): Promise<string | undefined> {
    await expect.poll(async () => (await this.pod(name)).spec.nodeName).toBeDefined();
    return (await this.pod(name)).spec.nodeName;
  }

  /** Waits for the pod to be unschedulable, with a message that starts so. */
  async expectRefused(name: string, start: string): Promise<void> {
    const read = async () => {
      const condition = findCondition((await this.pod(name)).status.conditions, "PodScheduled");
      return [condition?.status, condition?.reason, condition?.message?.slice(0, start.length)];
    };
    await expect.poll(read).toEqual(["False", "Unschedulable", start]);
  }

  async eventsOf(name: string): Promise<string[]> {
    const { items } = await this.client.list(EVENTS, { namespace: this.namespace });
    const own = items.filter(({ involvedObject }) => involvedObject.name === name);
    return own.map(({ type, reason, message }) => `${type} ${reason} ${message}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.client.deleteCollection(PODS, { namespace: this.namespace, gracePeriodSeconds: 0 });
    await this.client.deleteCollection(NODES);
  }
}
