import { chown, mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MASTERS_GROUP } from "../../../api/user.ts";
import { issueLeaf } from "../../../pki/leaf.ts";
import { findProgram, ProgramError, run } from "../../../process/run.ts";
import { ChartError } from "./chart-error.ts";
import type { HelmDeps } from "./run.ts";

/** Where helm sees its own folder. */
export const HOME = "/tmp";

// In a range that neither distributions nor systemd give out. As `nobody`, other programs could read its credential.
const HELM_ID = 61_000;
const PASSED_VARIABLES = /^(?:(?:all|https?|no)_proxy|PATH|TZ)$/i;
const MAX_MESSAGE_LENGTH = 2000;

// Runs in a mount namespace of its own. It covers the data directory, and gives helm its folder and program in /tmp.
const CONFINE = `
  mount --bind "$1" helm
  mount -t tmpfs -o ro,mode=0 none "$2"
  mount --no-canonicalize --rbind . ${HOME}
  cd ${HOME}
  shift 2
  exec setpriv --no-new-privs --inh-caps=-all --bounding-set=-all --pdeathsig=KILL "$@"`;

export interface HelmCall {
  /** The condition's reason if it fails. */
  failure: ChartError["reason"];
  env?: Record<string, string>;
  stdin?: string;
}

/** The host's helm, with a scratch folder and a credential. It has no privilege on the host, and ends when proa does. */
export class ConfinedHelm implements AsyncDisposable {
  readonly #deps: HelmDeps;
  readonly #program: string;
  readonly #folder: string;
  readonly #deadlineMs: number;
  readonly #signal: AbortSignal;
  readonly #isRoot = process.geteuid?.() === 0;

  private constructor(deps: HelmDeps, program: string, folder: string, limitMs: number, signal: AbortSignal) {
    this.#deps = deps;
    this.#program = program;
    this.#folder = folder;
    this.#deadlineMs = deps.clock.monotonicMs() + limitMs;
    this.#signal = signal;
  }

  /** `limitMs` bounds all its runs together, and the life of its credential. */
  static async open(deps: HelmDeps, limitMs: number, signal: AbortSignal): Promise<ConfinedHelm> {
    const program = findProgram("helm");
    if (program === undefined) {
      throw new ChartError(
        "HelmNotFound",
        `helm is not installed on ${deps.nodeName}: put Helm 3 or 4 in /usr/local/bin`,
      );
    }
    await mkdir(scratchOf(deps), { recursive: true, mode: 0o700 });
    await using resources = new AsyncDisposableStack();
    const helm = resources.use(
      new ConfinedHelm(deps, program, await mkdtemp(join(scratchOf(deps), "run-")), limitMs, signal),
    );
    await helm.#handOver("");
    await helm.write("helm", "");
    await helm.write("kubeconfig", await renderKubeconfig(deps, limitMs));
    resources.move();
    return helm;
  }

  /** Resolves with the path that helm knows the file by. */
  async write(name: string, content: string | Uint8Array): Promise<string> {
    // The folder is helm's, so nothing that is there already may be followed.
    await writeFile(join(this.#folder, name), content, { mode: 0o600, flag: "wx" });
    return await this.#handOver(name);
  }

  async makeFolder(name: string): Promise<string> {
    await mkdir(join(this.#folder, name));
    return await this.#handOver(name);
  }

  list(folder: string): Promise<string[]> {
    return readdir(join(this.#folder, folder));
  }

  /** Resolves with what helm printed. */
  async run(args: readonly string[], { failure, env, stdin }: HelmCall): Promise<string> {
    const { clock, dataDirectory } = this.#deps;
    const namespaces = ["--mount", "--propagation=slave", ...(this.#isRoot ? [] : ["--map-root-user"])];
    const identity = this.#isRoot ? [`--reuid=${HELM_ID}`, `--regid=${HELM_ID}`, "--clear-groups"] : [];
    const confine = ["sh", "-ec", CONFINE, "sh", this.#program, dataDirectory, ...identity];
    const passed = Object.entries(process.env).filter(([name]) => PASSED_VARIABLES.test(name));
    try {
      const { stdout } = await run("unshare", [...namespaces, ...confine, `${HOME}/helm`, ...args], {
        env: { ...Object.fromEntries(passed), HOME, KUBECONFIG: `${HOME}/kubeconfig`, ...env },
        cwd: this.#folder,
        timeoutMs: Math.round(this.#deadlineMs - clock.monotonicMs()),
        signal: this.#signal,
        name: "helm",
        stdin,
        clock,
      });
      return stdout;
    } catch (error) {
      if (!(error instanceof ProgramError)) throw error;
      throw explain(error, failure);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async #handOver(name: string): Promise<string> {
    if (this.#isRoot) await chown(join(this.#folder, name), HELM_ID, HELM_ID);
    return join(HOME, name);
  }
}

/** Removes the folders of runs that a kill cut short. */
export function removeLeftoverRuns(deps: HelmDeps): Promise<void> {
  return rm(scratchOf(deps), { recursive: true, force: true });
}

function scratchOf({ dataDirectory }: HelmDeps): string {
  return join(dataDirectory, "server/helm");
}

async function renderKubeconfig({ api, clock }: HelmDeps, lifeMs: number): Promise<string> {
  const profile = { usage: "client", commonName: "system:helm-controller", organizations: [MASTERS_GROUP] } as const;
  const { certificate, key } = await issueLeaf(api.clientCa, profile, clock.nowMs() + lifeMs);
  const base64 = (pem: string): string => Buffer.from(pem).toString("base64");
  const name = "default";
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: api.url, "certificate-authority-data": base64(api.serverCa) } }],
    users: [{ name, user: { "client-certificate-data": base64(certificate), "client-key-data": base64(key) } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });
}

function explain({ kind, stderr, message }: ProgramError, failure: ChartError["reason"]): ChartError {
  if (kind === "missing" || /^(?:unshare|mount|setpriv|sh): /.test(stderr)) {
    const cause = kind === "missing" ? "unshare is not installed" : stderr.trim();
    const needs = "it needs util-linux, and root or user namespaces";
    return new ChartError("HelmCannotRun", `cannot start helm apart from the host, for which ${needs}: ${cause}`);
  }
  // Warnings come before it.
  const said = kind === "exit" ? /^Error: .*/ms.exec(stderr)?.[0].trim() : undefined;
  return new ChartError(failure, (said ?? message).slice(0, MAX_MESSAGE_LENGTH));
}
