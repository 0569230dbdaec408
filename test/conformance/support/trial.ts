import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { isConditionTrue } from "../../../internal/api/conditions.ts";
import {
  CONFIG_MAPS,
  EVENTS,
  NAMESPACES,
  NODES,
  PODS,
  SERVICE_ACCOUNTS,
} from "../../../internal/api/generated/core-v1.ts";
import { hasReason } from "../../../internal/api/status.ts";
import { run } from "../../../internal/process/run.ts";
import { Scenario } from "../../support/scenario.ts";
import { toolPath } from "../../support/tools.ts";
import { client, kubeconfig, readWebSocket, send } from "./access.ts";
import { OWNER_LABEL } from "./owner.ts";

const WAIT_MS = Number(process.env.PROA_TEST_WAIT_SECONDS ?? 180) * 1000;

/** One test's namespace on a real cluster. All that it creates is deleted when it ends. */
export class Trial extends Scenario {
  readonly #undoing = new AsyncDisposableStack();
  send = send;

  static async open() {
    const trial = new Trial(client, "conformance-");
    await trial.create(NAMESPACES, trial.namespace, { metadata: { labels: { [OWNER_LABEL]: trial.namespace } } });
    await trial.until(SERVICE_ACCOUNTS, "default", {});
    await trial.until(CONFIG_MAPS, "kube-root-ca.crt", {});
    return trial;
  }

  /** Looks less often as the wait grows. */
  override async eventually(assert, waitMs = WAIT_MS) {
    for (const startMs = performance.now(); ; ) {
      try {
        return await assert();
      } catch (error) {
        const waitedMs = performance.now() - startMs;
        if (waitedMs > waitMs) throw error;
        await setTimeout(Math.min(50 + waitedMs / 5, 1000));
      }
    }
  }

  /** A name for something outside the namespace, that no other test has. */
  unique(name) {
    return `${name}-${this.namespace.split("-").at(-1)}`;
  }

  /** Runs when the test ends, the last added first. */
  defer(undo) {
    this.#undoing.defer(undo);
  }

  override async create(resource, name, body = {}) {
    const created = await super.create(resource, name, body);
    // Once a kind's definition is gone, upstream's 404 is plain text, and has no reason.
    const remove = () =>
      this.delete(resource, created.metadata.name).catch((it) => it.code === 404 || Promise.reject(it));
    if (!resource.namespaced) this.defer(remove);
    return created;
  }

  /** Reads, lets `change` edit a copy, and writes it back, again after a conflict. */
  async update(resource, name, change, subresource?: string) {
    for (let tries = 1; ; tries++) {
      const object = structuredClone(await this.client.get(resource, this.keyOf(resource, name), { subresource }));
      change(object);
      try {
        return await this.client.update(resource, object, { subresource });
      } catch (error) {
        if (!hasReason(error, "Conflict") || tries === 50) throw error;
      }
    }
  }

  /** The path of a collection in this namespace, or of what lies below it: `path(PODS, "web", "log")`. */
  path({ group, version, plural, namespaced }, ...below) {
    const root = group === "" ? `/api/${version}` : `/apis/${group}/${version}`;
    return [root, ...(namespaced ? ["namespaces", this.namespace] : []), plural, ...below].join("/");
  }

  /** The nodes that take pods, by name. There are at least two. */
  async nodes() {
    const takesPods = ({ spec, status }) =>
      isConditionTrue(status.conditions, "Ready") && !spec.unschedulable && !spec.taints?.length;
    return (await this.list(NODES)).filter(takesPods);
  }

  createPod(name, spec, metadata = {}) {
    return this.create(PODS, name, { metadata, spec: { terminationGracePeriodSeconds: 2, ...spec } });
  }

  /** Waits until the pod's status has all of `expected`, in which a condition reads as `Ready: "True"`. */
  untilPod(name, expected) {
    return this.eventually(async () => {
      const pod = await this.get(PODS, name);
      const conditions = Object.fromEntries((pod.status.conditions ?? []).map(({ type, status }) => [type, status]));
      expect({ ...pod.status, ...conditions }).toMatchObject(expected);
      return pod;
    });
  }

  /** Resolves with the pod, once it is ready. */
  async startPod(name, spec, metadata = {}) {
    await this.createPod(name, spec, metadata);
    return await this.untilPod(name, { Ready: "True" });
  }

  /** Runs a pod to a good end, and returns what its containers printed, by name. */
  async runPod(name, spec, metadata = {}) {
    await this.createPod(name, { restartPolicy: "Never", ...spec }, metadata);
    const { status } = await this.untilPod(name, { phase: expect.stringMatching(/Succeeded|Failed/) });
    const printed = {};
    for (const each of spec.containers) printed[each.name] = await this.log(name, { container: each.name });
    expect(status.phase, JSON.stringify(printed)).toBe("Succeeded");
    return printed;
  }

  async log(name, query = {}) {
    const { status, text } = await send("GET", `${this.path(PODS, name, "log")}?${new URLSearchParams(query)}`);
    expect(status, text).toBe(200);
    return text;
  }

  /** Runs a script in a container, and returns what it printed. A failure rejects with its stderr. */
  async exec(name, script, container?: string) {
    const query = new URLSearchParams({ stdout: "1", stderr: "1", ...(container && { container }) });
    for (const word of ["sh", "-c", script]) query.append("command", word);
    const messages = await readWebSocket(`${this.path(PODS, name, "exec")}?${query}`, "v4.channel.k8s.io");
    const [stdout, stderr, status] = [1, 2, 3].map((channel) =>
      Buffer.concat(messages.filter(([first]) => first === channel).map((bytes) => bytes.subarray(1))).toString(),
    );
    if (!status.includes('"Success"')) throw new Error(`"${script}" failed in ${name}: ${stdout}${stderr}${status}`);
    return stdout;
  }

  /** One GET from within a container. Debian's static busybox crashes on wget's own time-out flag. */
  fetchFrom(name, url, container?: string) {
    return this.exec(name, `timeout 5 wget -qO- '${url}'`, container);
  }

  /** The program and arguments of kubectl in this namespace. */
  kubectlCommand(args) {
    return [toolPath("kubectl"), [`--kubeconfig=${kubeconfig}`, `--namespace=${this.namespace}`, ...args]];
  }

  /** Returns what kubectl printed. A failure rejects with its stderr. */
  async kubectl(args, options = {}) {
    return (await run(...this.kubectlCommand(args), { timeoutMs: WAIT_MS, ...options })).stdout;
  }

  /** The namespace's pods and last events, to go with a failure. */
  async describe() {
    const pods = (await this.list(PODS)).slice(0, 6).map(({ metadata, spec, status }) => {
      const states = (status.containerStatuses ?? []).map(({ state }) => JSON.stringify(state));
      return `pod ${metadata.name} on ${spec.nodeName}: ${status.phase} ${states.join(" ")}`;
    });
    const events = (await this.list(EVENTS)).filter(({ type }) => type === "Warning").slice(-8);
    return [...pods, ...events.map((it) => `${it.involvedObject.name} ${it.reason}: ${it.message}`)].join("\n");
  }

  [Symbol.asyncDispose]() {
    return this.#undoing.disposeAsync();
  }
}
