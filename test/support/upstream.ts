import type { Exit, TestHost } from "../../internal/sandbox/test-host.ts";
import { Cluster } from "./cluster.ts";
import {
  ADMIN_KUBECONFIG,
  CONTAINERD_SOCKET,
  commandOf,
  type Flags,
  UPSTREAM_PARTS,
  type UpstreamPart,
} from "./upstream-parts.ts";
import { IMAGE_ARCHIVES, setUpPart, writeCredentials } from "./upstream-setup.ts";

export interface UpstreamOptions {
  /** The default is all of them. */
  parts?: readonly UpstreamPart[];
  /** Added to a part's flags, or replacing them: `{ apiserver: { "etcd-servers": "http://..." } }`. */
  flags?: Partial<Record<UpstreamPart, Flags>>;
}

/** Starts parts of upstream Kubernetes on a host. With the API server among them, it waits for /readyz. */
export async function startUpstream(host: TestHost, options: UpstreamOptions = {}): Promise<Upstream> {
  const upstream = await prepareUpstream(host, options);
  await upstream.start();
  return upstream;
}

/** Does all that comes before the first program starts. Call it again after a power cut. */
export async function prepareUpstream(host: TestHost, options: UpstreamOptions = {}): Promise<Upstream> {
  const { parts = UPSTREAM_PARTS, flags = {} } = options;
  await writeCredentials(host);
  for (const part of parts) await setUpPart(host, part);
  return new Upstream(host, { parts, flags });
}

export class Upstream extends Cluster {
  readonly #options: Required<UpstreamOptions>;

  constructor(host: TestHost, options: Required<UpstreamOptions>) {
    super(host, ADMIN_KUBECONFIG);
    this.#options = options;
  }

  /**
   * Starts the parts in the order that brings a pod up soonest. The kubelet gains from starting before the
   * API server is ready; the controllers and the scheduler would only fail their first calls and back off.
   */
  async start(parts = this.#options.parts): Promise<void> {
    const launch = (...wanted: UpstreamPart[]): Promise<unknown> =>
      Promise.all(wanted.filter((part) => parts.includes(part)).map((part) => this.#launch(part)));
    const startControlPlane = async (): Promise<void> => {
      await launch("etcd", "apiserver");
      if (parts.includes("apiserver")) await this.untilReady();
      await launch("controllers", "scheduler", "proxy");
    };
    const startNode = async (): Promise<void> => {
      await launch("containerd");
      if (parts.includes("containerd")) await this.#importImages();
      await launch("kubelet");
    };
    await Promise.all([startControlPlane(), startNode()]);
  }

  stop(part: UpstreamPart, signal: NodeJS.Signals = "SIGTERM"): Promise<Exit | undefined> {
    return this.stopProgram(part, signal);
  }

  log(part: UpstreamPart): Promise<string> {
    return this.host.readFile(`/var/log/${part}.log`);
  }

  async #launch(part: UpstreamPart): Promise<void> {
    const command = commandOf(part, this.host.address, this.#options.flags[part]);
    this.programs.set(part, await this.host.start(...command, { logName: part }));
  }

  async #importImages(): Promise<void> {
    await this.waitFor("containerd's socket", async () => {
      return (await this.host.run("test", ["-S", CONTAINERD_SOCKET], { allowFailure: true })).exitCode === 0;
    });
    for (const archive of Object.values(IMAGE_ARCHIVES)) {
      await this.host.run("ctr", ["--namespace=k8s.io", "images", "import", archive]);
    }
  }
}
