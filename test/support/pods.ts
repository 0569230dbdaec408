import { expect, vi } from "vitest";
import { BUSYBOX_IMAGE } from "../../images/busybox.ts";

/** A container that runs a script. By default it waits, and ends at once when told to. */
export function container(name, script = "", rest = {}) {
  const command = ["sh", "-c", script === "" ? "trap 'exit 0' TERM; sleep 3600 & wait" : script];
  return { name, image: BUSYBOX_IMAGE, command, ...rest };
}

/** Tries until the assertions hold. Unlike `expect.poll`, it works in hooks and in concurrent tests. */
export function eventually(assert, interval = 250) {
  return vi.waitFor(assert, { timeout: Number(process.env.PROA_TEST_WAIT_SECONDS ?? 120) * 1000, interval });
}

/** Drives pods in the `default` namespace of a cluster with one node. */
export class Pods {
  constructor(cluster, api) {
    this.cluster = cluster;
    this.api = api;
  }

  static async open(cluster) {
    await cluster.untilNodeReady();
    const pods = new Pods(cluster, await cluster.connect());
    await cluster.waitFor(
      "the default account",
      async () => (await pods.read("serviceaccounts/default").catch(() => undefined)) !== undefined,
    );
    return pods;
  }

  /** The object at a path within the namespace, or undefined. */
  async read(path, method = "GET", body = undefined) {
    const answer = await this.api.request(method, `/api/v1/namespaces/default/${path}`, body);
    if (answer.status >= 300 && !(answer.status === 404 && method === "GET")) throw new Error(answer.body);
    return answer.status === 404 ? undefined : JSON.parse(answer.body);
  }

  create(name, spec, metadata = {}) {
    const bound = { nodeName: this.cluster.host.name, ...spec };
    return this.read("pods", "POST", { metadata: { name, ...metadata }, spec: bound });
  }

  get(name) {
    return this.read(`pods/${name}`);
  }

  /** Waits until the pod's status has all of `expected`, and returns the pod. */
  async until(name, expected) {
    const look = async () => {
      const pod = await this.get(name);
      const conditions = Object.fromEntries((pod.status.conditions ?? []).map(({ type, status }) => [type, status]));
      expect({ ...pod.status, ...conditions }, JSON.stringify(pod.status)).toMatchObject(expected);
      return pod;
    };
    // An emulated host would spend much of its time on answering.
    return await eventually(look, this.cluster.host.isEmulated ? 2000 : undefined).catch(async (error) => {
      error.message = `${await this.#eventsOf(name)}\n${error.message}`;
      throw error;
    });
  }

  async start(name, spec, metadata = {}) {
    await this.create(name, spec, metadata);
    return await this.until(name, { Ready: "True" });
  }

  async remove(name) {
    await this.read(`pods/${name}`, "DELETE");
    await this.untilGone(name);
  }

  untilGone(name) {
    return eventually(async () => expect(await this.get(name)).toBeUndefined());
  }

  untilEvent(name, pattern) {
    return eventually(async () => expect(await this.#eventsOf(name)).toMatch(pattern));
  }

  async #eventsOf(name) {
    const { items } = await this.read(`events?fieldSelector=involvedObject.name=${name}`);
    return items.map(({ reason, message }) => `${reason}: ${message}`).join("\n");
  }

  /** Runs a pod to a good end, and returns what its containers printed, by name. */
  async run(name, spec, metadata = {}) {
    await this.create(name, { restartPolicy: "Never", ...spec }, metadata);
    await this.until(name, { phase: expect.stringMatching(/Succeeded|Failed/) });
    const printed = {};
    for (const each of spec.containers) printed[each.name] = await this.log(name, each.name);
    expect((await this.get(name)).status.phase, JSON.stringify(printed)).toBe("Succeeded");
    return printed;
  }

  async log(name, containerName, query = "") {
    const path = `/api/v1/namespaces/default/pods/${name}/log?container=${containerName}${query}`;
    return (await this.api.request("GET", path)).body;
  }

  exec(name, script) {
    return this.cluster.kubectl(["exec", name, "--", "sh", "-c", script]);
  }

  async onHost(script, ...args) {
    return (await this.cluster.host.run("sh", ["-c", script, "sh", ...args])).stdout;
  }

  /** The mounts, directories, log links and cgroups that a pod has on the host. */
  tracesOf(uid) {
    const places = "/var/lib/kubelet/pods /var/log/pods /var/log/containers /sys/fs/cgroup /run/systemd";
    const find = `find ${places} -maxdepth 4 \\( -name "*$1*" -o -name "*$2*" -o -lname "*$1*" \\) -print -prune 2>/dev/null`;
    return this.onHost(`grep -F "$1" /proc/self/mountinfo; ${find}; true`, uid, uid.replaceAll("-", "_"));
  }
}
