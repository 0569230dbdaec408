import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "vitest";
import { runKubeletServer } from "../../../internal/agent/server/server.ts";
import {
  PERSISTENT_VOLUME_CLAIMS as CLAIMS,
  EVENTS,
  NODES,
  PERSISTENT_VOLUMES as VOLUMES,
} from "../../../internal/api/generated/core-v1.ts";
import { STORAGE_CLASSES } from "../../../internal/api/generated/storage-v1.ts";
import { LOCAL_PATH_USER } from "../../../internal/api/local-path.ts";
import { ignoring } from "../../../internal/api/status.ts";
import { authenticatedUser, nodeUser } from "../../../internal/api/user.ts";
import { systemClock as clock } from "../../../internal/clock/clock.ts";
import { runLocalPath } from "../../../internal/control/local-path/local-path.ts";
import { runAll } from "../../../internal/lifecycle/run.ts";
import { createLogger, silentLogger } from "../../../internal/log/logger.ts";
import { openTestApiServer } from "../../support/api-server.ts";
import { startPart } from "../../support/running.ts";
import { intercepted, startControllers, WRITES } from "../../support/scenario-controllers.ts";

export { CLAIMS, VOLUMES };

const CONTROLLERS = "persistentvolume-binder,pvc-protection,pv-protection";
export const keyOf = (name) => ({ namespace: "default", name });

/** An API server, the binder, and the kubelet servers of the nodes a and b. The test stands in for the scheduler. */
export class StorageCluster {
  readonly #resources = new AsyncDisposableStack();
  readonly logLines = [];
  readonly ports = {};
  api;
  client;
  #provisioner;

  static async open() {
    const cluster = new StorageCluster();
    cluster.api = cluster.#resources.use(await openTestApiServer());
    cluster.client = cluster.api.client;
    for (const name of ["a", "b"]) await cluster.#addNode(name);
    cluster.#resources.use(startControllers(cluster.api.clientFor, { args: [`controllers=${CONTROLLERS}`] }));
    cluster.#resources.defer(() => cluster.stop());
    return cluster;
  }

  [Symbol.asyncDispose]() {
    return this.#resources.disposeAsync();
  }

  async #addNode(nodeName) {
    const placeholder = createServer().listen(0, "127.0.0.1");
    await once(placeholder, "listening");
    const { port } = placeholder.address();
    placeholder.close();
    this.ports[nodeName] = port;
    const { kubeletServer, clientCa } = this.api.certificates;
    const tls = { cert: kubeletServer.certificate, key: kubeletServer.key, clientCa: clientCa.certificate };
    const config = { dataDirectory: join(this.api.directory, nodeName) };
    const client = this.api.clientFor(nodeUser(nodeName));
    const options = { nodeName, address: "127.0.0.1", port, tls, config, client, clock, log: silentLogger };
    this.#resources.use(startPart((signal) => runKubeletServer(options, signal)));
    await this.register(nodeName);
  }

  register(name, Port = this.ports[name]) {
    return this.client.create(NODES, {
      metadata: { name, labels: { "kubernetes.io/hostname": name } },
      status: {
        addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
        daemonEndpoints: { kubeletEndpoint: { Port } },
      },
    });
  }

  /** Starts local-path anew. After so many writes and orders it dies, before it learns of the last one's outcome. */
  async start({ diesAfter = Infinity, ...settings } = {}) {
    await this.stop();
    const life = new AbortController();
    let steps = 0;
    const step = async (call) => {
      life.signal.throwIfAborted();
      const result = await call();
      if (++steps >= diesAfter) life.abort();
      life.signal.throwIfAborted();
      return result;
    };
    const clientFor = intercepted(this.api.clientFor, (method, args, call) =>
      WRITES.includes(method) && args[0] !== EVENTS ? step(() => call(...args)) : call(...args),
    );
    const deps = {
      client: clientFor(authenticatedUser(LOCAL_PATH_USER)),
      askKubelet: (...args) => step(() => this.api.access.askKubelet(...args)),
      clientCa: this.api.certificates.clientCa,
      log: createLogger({ clock, write: (line) => this.logLines.push(line) }),
      clock,
      isServed: () => true,
      isEnabled: true,
      ...settings,
    };
    this.#provisioner = startPart((signal) =>
      runAll([(own) => runLocalPath(deps, own)], AbortSignal.any([signal, life.signal])),
    );
    if (deps.isEnabled) await expect.poll(() => this.find(STORAGE_CLASSES, "local-path")).toBeDefined();
    return life.signal;
  }

  async stop() {
    await this.#provisioner?.[Symbol.asyncDispose]();
  }

  find(resource, name) {
    return ignoring("NotFound", this.client.get(resource, resource.namespaced ? keyOf(name) : { name }));
  }

  async names(resource) {
    return (await this.client.list(resource)).items.map(({ metadata }) => metadata.name);
  }

  merge(resource, name, body, subresource = undefined) {
    return this.client.patch(
      resource,
      resource.namespaced ? keyOf(name) : { name },
      { type: "merge", body },
      { subresource },
    );
  }

  addClass(name, more = {}) {
    const usual = { provisioner: "rancher.io/local-path", volumeBindingMode: "WaitForFirstConsumer" };
    return this.client.create(STORAGE_CLASSES, { metadata: { name }, ...usual, ...more });
  }

  claim(name, spec = {}, nodeName = "a") {
    return this.client.create(CLAIMS, {
      metadata: { ...keyOf(name), annotations: nodeName ? { "volume.kubernetes.io/selected-node": nodeName } : {} },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
    });
  }

  /** Resolves with the claim's volume, once local-path has finished with it. */
  async bound(name) {
    const finished = { metadata: { finalizers: ["kubernetes.io/pvc-protection"] }, status: { phase: "Bound" } };
    await expect.poll(() => this.find(CLAIMS, name)).toMatchObject(finished);
    return await this.find(VOLUMES, (await this.find(CLAIMS, name)).spec.volumeName);
  }

  async provision(name, ...more) {
    await this.claim(name, ...more);
    return await this.bound(name);
  }

  async remove(resource, name) {
    await this.client.delete(resource, resource.namespaced ? keyOf(name) : { name });
    await this.untilGone(resource, name);
  }

  async untilGone(resource, name) {
    await expect.poll(() => this.find(resource, name)).toBeUndefined();
  }

  async untilEvent(name, text) {
    const selection = { fieldSelector: `involvedObject.name=${name}` };
    const messages = async () =>
      (await this.client.list(EVENTS, selection)).items.map(({ message }) => message).join("\n");
    await expect.poll(messages).toContain(text);
  }

  /** The directories and records that the nodes have. */
  traces() {
    const folders = ["a", "b"].flatMap((node) =>
      ["storage", "agent/local-path"].map((it) => join(this.api.directory, node, it)),
    );
    return folders.filter(existsSync).flatMap((folder) => readdirSync(folder));
  }
}
