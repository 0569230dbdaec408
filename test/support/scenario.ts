import { expect } from "vitest";
import { findCondition } from "../../internal/api/conditions.ts";
import { EVENTS, NAMESPACES, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { generateName } from "../../internal/api/names.ts";
import { ignoring } from "../../internal/api/status.ts";
import type { Client } from "../../internal/client/client.ts";

/** One test's namespace, with short ways to write there and to wait for what the controllers do. */
export class Scenario {
  readonly client: Client;
  readonly namespace: string;

  protected constructor(client: Client, namespacePrefix: string) {
    this.client = client;
    this.namespace = generateName(namespacePrefix);
  }

  static async open(client: Client): Promise<Scenario> {
    const scenario = new Scenario(client, "scenario-");
    await client.create(NAMESPACES, { metadata: { name: scenario.namespace } });
    await scenario.until(SERVICE_ACCOUNTS, "default", {});
    return scenario;
  }

  /** Tries until the assertions hold, and returns what the last try did. */
  async eventually(assert) {
    let result: unknown;
    const holds = async () => {
      result = await assert();
      return true;
    };
    await expect.poll(holds).toBe(true);
    return result;
  }

  create(resource, name, { metadata, ...rest }: Record<string, object | string> = {}) {
    const apiVersion = [resource.group, resource.version].filter(Boolean).join("/");
    const named = { ...this.keyOf(resource, name), ...(metadata as object) };
    return this.client.create(resource, { apiVersion, kind: resource.kind, metadata: named, ...rest });
  }

  get(resource, name) {
    return ignoring("NotFound", this.client.get(resource, this.keyOf(resource, name)));
  }

  async list(resource, labelSelector?: string) {
    return (await this.client.list(resource, { ...this.#scope(resource), labelSelector })).items;
  }

  patch(resource, name, body, subresource?: string) {
    return this.client.patch(resource, this.keyOf(resource, name), { type: "merge", body }, { subresource });
  }

  delete(resource, name, propagationPolicy?: string) {
    return this.client.delete(resource, this.keyOf(resource, name), { propagationPolicy });
  }

  /** Waits for the object to match, and returns it. */
  until(resource, name, expected) {
    return this.eventually(async () => {
      const found = await this.get(resource, name);
      expect(found, `${resource.kind} ${name}`).toBeDefined();
      expect(found).toMatchObject(expected);
      return found;
    });
  }

  untilGone(resource, name) {
    return this.eventually(async () => expect(await this.get(resource, name)).toBeUndefined());
  }

  /** Waits for a list of this length, and returns it. */
  untilCount(resource, count, labelSelector?: string) {
    return this.eventually(async () => {
      const items = await this.list(resource, labelSelector);
      expect(items.length, resource.plural).toBe(count);
      return items;
    });
  }

  async untilCondition(resource, name, type, expected) {
    const look = async () => findCondition((await this.get(resource, name))?.status?.conditions, type) ?? {};
    await this.eventually(async () => expect(await look()).toMatchObject(expected));
  }

  async untilEvent(name, line) {
    const look = async () =>
      (await this.list(EVENTS))
        .filter(({ involvedObject }) => involvedObject.name === name)
        .map(({ type, reason, message }) => `${type} ${reason} ${message}`);
    await this.eventually(async () => expect(await look()).toContainEqual(line));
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
        await this.eventually(() => expect(versions()).toEqual(expect.arrayContaining(latest)));
        return changes;
      },
      async [Symbol.asyncDispose]() {
        stop.abort();
        await watching;
      },
    };
  }

  keyOf(resource, name) {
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
