import { expect } from "vitest";
import { findCondition } from "../../internal/api/conditions.ts";
import { EVENTS, NAMESPACES, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { generateName } from "../../internal/api/names.ts";
import { ignoring } from "../../internal/api/status.ts";
import type { Client } from "../../internal/client/client.ts";

/** One test's namespace, with short ways to write there and to wait for what the controllers do. */
export class Scenario {
  readonly client: Client;
  readonly namespace = generateName("scenario-");

  private constructor(client: Client) {
    this.client = client;
  }

  static async open(client: Client): Promise<Scenario> {
    const scenario = new Scenario(client);
    await client.create(NAMESPACES, { metadata: { name: scenario.namespace } });
    await scenario.until(SERVICE_ACCOUNTS, "default", {});
    return scenario;
  }

  create(resource, name, { metadata, ...rest }: Record<string, object | string> = {}) {
    const apiVersion = [resource.group, resource.version].filter(Boolean).join("/");
    const named = { ...this.#key(resource, name), ...(metadata as object) };
    return this.client.create(resource, { apiVersion, kind: resource.kind, metadata: named, ...rest });
  }

  get(resource, name) {
    return ignoring("NotFound", this.client.get(resource, this.#key(resource, name)));
  }

  async list(resource, labelSelector?: string) {
    return (await this.client.list(resource, { ...this.#scope(resource), labelSelector })).items;
  }

  patch(resource, name, body, subresource?: string) {
    return this.client.patch(resource, this.#key(resource, name), { type: "merge", body }, { subresource });
  }

  delete(resource, name, propagationPolicy?: string) {
    return this.client.delete(resource, this.#key(resource, name), { propagationPolicy });
  }

  /** Waits for the object to match, and returns it. */
  async until(resource, name, expected) {
    let found: unknown;
    const look = async () => {
      found = await this.get(resource, name);
      return found ?? "absent";
    };
    await expect.poll(look).toSatisfy((value) => value !== "absent");
    await expect.poll(look).toMatchObject(expected);
    return found;
  }

  async untilGone(resource, name) {
    await expect.poll(() => this.get(resource, name)).toBeUndefined();
  }

  /** Waits for a list of this length, and returns it. */
  async untilCount(resource, count, labelSelector?: string) {
    let items = [];
    const look = async () => {
      items = await this.list(resource, labelSelector);
      return items.length;
    };
    await expect.poll(look).toBe(count);
    return items;
  }

  async untilCondition(resource, name, type, expected) {
    const look = async () => findCondition((await this.get(resource, name))?.status?.conditions, type) ?? {};
    await expect.poll(look).toMatchObject(expected);
  }

  async untilEvent(name, line) {
    const look = async () =>
      (await this.list(EVENTS))
        .filter(({ involvedObject }) => involvedObject.name === name)
        .map(({ type, reason, message }) => `${type} ${reason} ${message}`);
    await expect.poll(look).toContainEqual(line);
  }

  /** Records every change to a collection from now on. `seen` waits until the record includes all writes so far. */
  async record(resource) {
    const stop = new AbortController();
    const { metadata } = await this.client.list(resource, this.#scope(resource));
    const changes = [];
    const options = { ...this.#scope(resource), resourceVersion: metadata.resourceVersion, signal: stop.signal };
    const watching = this.client.watch(resource, options, (change) => changes.push(change));
    const versions = () => changes.map(({ object }) => object.metadata.resourceVersion);
    return {
      seen: async () => {
        const latest = (await this.list(resource))
          .map((object) => object.metadata.resourceVersion)
          .filter((version) => Number(version) > Number(metadata.resourceVersion));
        await expect.poll(versions).toEqual(expect.arrayContaining(latest));
        return changes;
      },
      async [Symbol.asyncDispose]() {
        stop.abort();
        await watching;
      },
    };
  }

  #key(resource, name) {
    return { ...this.#scope(resource), name };
  }

  #scope(resource) {
    return { namespace: resource.namespaced ? this.namespace : undefined };
  }
}

export function podOf(image = "one", { metadata = {}, spec = {} } = {}) {
  return {
    metadata: { labels: { app: "web" }, ...metadata },
    spec: { containers: [{ name: "main", image }], ...spec },
  };
}

/** A Deployment, ReplicaSet or StatefulSet of pods labelled `app=web`. */
export function workloadOf(replicas, spec = {}) {
  return { spec: { replicas, selector: { matchLabels: { app: "web" } }, template: podOf(), ...spec } };
}

export function jobOf(image = "one", spec = {}, pod = {}) {
  return { spec: { template: podOf(image, { ...pod, spec: { restartPolicy: "Never", ...pod.spec } }), ...spec } };
}

/** Such as `+web-0 -web-0`: what was added and deleted, in order. */
export function comingsAndGoings(changes, describe = ({ metadata }) => metadata.name) {
  const signs = { ADDED: "+", DELETED: "-" };
  return changes.flatMap(({ type, object }) => (type in signs ? signs[type] + describe(object) : [])).join(" ");
}

export function namesOf(objects) {
  return objects.map(({ metadata }) => metadata.name).sort();
}

export function countOf(changes, type) {
  return changes.filter((change) => change.type === type).length;
}
