import { expect, vi } from "vitest";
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
import { RUNTIME_CLASSES } from "../../internal/api/generated/node-v1.ts";
import { POD_DISRUPTION_BUDGETS } from "../../internal/api/generated/policy-v1.ts";
import { PRIORITY_CLASSES } from "../../internal/api/generated/scheduling-v1.ts";
import { generateName } from "../../internal/api/names.ts";
import type { Draft } from "../../internal/api/object.ts";
import { ignoring } from "../../internal/api/status.ts";
import type { Client } from "../../internal/client/client.ts";

export interface NodeShape extends Draft<Node["spec"]> {
  labels?: Record<string, string>;
  allocatable?: Record<string, string>;
  images?: Node["status"]["images"];
}

export interface PodShape extends Draft<Pod["spec"]> {
  labels?: Record<string, string>;
  requests?: Record<string, string>;
  /** Written once the pod exists. */
  status?: Draft<Pod["status"]>;
}

/** Nodes without kubelets, and pods in a new namespace. Disposal removes every node and those pods. */
export class SimulatedCluster {
  readonly client: Client;
  readonly namespace = generateName("simulated-");
  readonly #catchUp: () => Promise<unknown>;

  private constructor(client: Client, catchUp: () => Promise<unknown>) {
    this.client = client;
    this.#catchUp = catchUp;
  }

  /** `catchUp` is for a scheduler whose watches are delayed on purpose, and outwaits that delay. */
  static async open(client: Client, catchUp = async (): Promise<unknown> => undefined): Promise<SimulatedCluster> {
    const cluster = new SimulatedCluster(client, catchUp);
    await client.create(NAMESPACES, { metadata: { name: cluster.namespace } });
    await ignoring("AlreadyExists", client.create(SERVICE_ACCOUNTS, { metadata: cluster.key("default") }));
    return cluster;
  }

  key(name: string): { namespace: string; name: string } {
    return { namespace: this.namespace, name };
  }

  async addNode(name: string, { labels, allocatable, images, taints = [], ...spec }: NodeShape = {}): Promise<void> {
    const room = { cpu: "4", memory: "4Gi", pods: "110", ...allocatable };
    await this.client.create(NODES, {
      metadata: { name, labels: { "kubernetes.io/hostname": name, ...labels } },
      spec: { ...spec, taints },
      status: { allocatable: room, capacity: room, images },
    });
    // Admission marks a new node as not ready.
    await this.patchNode(name, { spec: { taints } });
  }

  /** Returns once the scheduler has seen them. */
  async addNodes(shapes: Record<string, NodeShape>): Promise<void> {
    for (const [name, shape] of Object.entries(shapes)) await this.addNode(name, shape);
    await this.untilSeen(Object.keys(shapes).at(-1) ?? "");
  }

  /** A scheduler sees nodes and pods through separate watches. This probes one node, to show that it has caught up. */
  async untilSeen(nodeName: string): Promise<void> {
    const labels = { seen: this.namespace };
    await this.patchNode(nodeName, { metadata: { labels } });
    await this.addPod("probe", { nodeSelector: labels, tolerations: [{ operator: "Exists" }] });
    await this.nodeOf("probe");
    await this.deletePod("probe");
    await this.#catchUp();
  }

  async patchNode(name: string, body: unknown, subresource?: string): Promise<void> {
    await this.client.patch(NODES, { name }, { type: "merge", body }, { subresource });
  }

  /** Makes the classes through which alone a pod can have a `priority` or an `overhead`. */
  async addPod(name: string, { labels, requests, status, ...spec }: PodShape = {}): Promise<void> {
    const { priority: value, preemptionPolicy, overhead } = spec;
    if (value !== undefined) {
      spec.priorityClassName = `simulated-${value}${preemptionPolicy === "Never" ? "-never" : ""}`;
      const metadata = { name: spec.priorityClassName };
      await ignoring("AlreadyExists", this.client.create(PRIORITY_CLASSES, { metadata, value, preemptionPolicy }));
    }
    if (overhead !== undefined) {
      spec.runtimeClassName = `simulated-${Object.entries(overhead).flat().join("-").toLowerCase()}`;
      const runtime = { metadata: { name: spec.runtimeClassName }, handler: "none", overhead: { podFixed: overhead } };
      await ignoring("AlreadyExists", this.client.create(RUNTIME_CLASSES, runtime));
    }
    const limits = Object.fromEntries(Object.entries(requests ?? {}).filter(([resource]) => resource.includes("/")));
    const containers = [{ name: "main", image: "none", resources: { requests, limits } }];
    const create = () =>
      this.client.create(PODS, { metadata: { ...this.key(name), labels }, spec: { containers, ...spec } });
    // Upstream's admission reads classes from a cache.
    await (spec.priorityClassName || spec.runtimeClassName ? vi.waitFor(create, 10_000) : create());
    if (status) await this.patchPod(name, { status }, "status");
  }

  async patchPod(name: string, body: unknown, subresource?: string): Promise<void> {
    await this.client.patch(PODS, this.key(name), { type: "merge", body }, { subresource });
  }

  /** Stands in for the controller that counts a budget. */
  async addBudget(matchLabels: Record<string, string>, disruptionsAllowed: number): Promise<void> {
    const metadata = this.key(Object.values(matchLabels).join("-"));
    await this.client.create(POD_DISRUPTION_BUDGETS, {
      metadata,
      spec: { selector: { matchLabels }, minAvailable: 1 },
    });
    const body = { status: { disruptionsAllowed, observedGeneration: 1 } };
    await this.client.patch(POD_DISRUPTION_BUDGETS, metadata, { type: "merge", body }, { subresource: "status" });
  }

  async terminatingPods(): Promise<string[]> {
    const { items } = await this.client.list(PODS, { namespace: this.namespace });
    return items.filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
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
