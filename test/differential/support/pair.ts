import { afterAll, beforeAll, expect } from "vitest";
import { NAMESPACES, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { clone } from "../../../internal/api/json.ts";
import { Api, type Step } from "./api.ts";
import { disagreementOf } from "./compare.ts";
import {
  type ApiServerSettings,
  openServers,
  openUpstream,
  type Server,
  type ServerOptions,
  type Servers,
} from "./servers.ts";

export type Script = (api: Api) => Promise<unknown>;

interface Comparison {
  /** Upstream's. */
  steps: Step[];
  disagreements: string[];
}

// From source, someone is waiting to read the disagreements.
const FURTHER_RUNS = process.env.PROA_TEST_FROM_SOURCE === "1" ? 0 : 2;
const SHOWN_DISAGREEMENTS = Number(process.env.PROA_TEST_SHOWN ?? 25);

/** Upstream's API server and proa's, side by side. */
export class Pair {
  servers: Servers;
  /** How many answers have agreed so far. */
  agreed = 0;
  readonly #settings: ApiServerSettings;
  readonly #options: ServerOptions | undefined;
  #scripts = 0;

  constructor(settings: ApiServerSettings, options?: ServerOptions) {
    this.#options = options;
    this.#settings = settings;
  }

  /** Runs the script on both, and fails unless every answer agrees. Resolves with upstream's steps. */
  async agree(script: Script): Promise<Step[]> {
    const { steps, disagreements } = await this.compare(script);
    if (disagreements.length > 0) {
      const shown = disagreements.slice(0, SHOWN_DISAGREEMENTS).join("\n");
      expect.fail(`${disagreements.length} of ${steps.length} answers differ\n${shown}`);
    }
    this.agreed += steps.length;
    return steps;
  }

  /**
   * Upstream's own answers can vary, with the order of Go's maps and the lag of its caches. So where the two disagree, a
   * new upstream is asked, and it is enough that proa's answers are those of one whole run. proa gets no second try.
   */
  async compare(script: Script, { furtherRuns = FURTHER_RUNS } = {}): Promise<Comparison> {
    const namespace = `case-${++this.#scripts}`;
    const [upstream, proa] = await Promise.all(
      [this.servers.upstream, this.servers.proa].map((server) => run(script, server, namespace)),
    );
    const first = compared(upstream, proa);
    for (let count = 0; count < furtherRuns && first.disagreements.length > 0; count++) {
      await using running = new AsyncDisposableStack();
      const further = compared(
        await run(script, await openUpstream(running, this.#settings, this.#options), namespace),
        proa,
      );
      if (further.disagreements.length > 0) continue;
      console.warn(`upstream's answers varied between runs:\n${first.disagreements[0]}`);
      return further;
    }
    return first;
  }
}

function compared(upstream, proa): Comparison {
  const { steps, failure } = upstream;
  if (failure !== undefined) return { steps, disagreements: [`the script fails on upstream: ${failure.stack}`] };
  expect(steps, "the script compares nothing").not.toHaveLength(0);
  // Excusing a difference changes the outcomes, and proa's may be compared again.
  const disagreements = steps
    .slice(0, proa.steps.length + 1)
    .flatMap((step, index) => disagreementOf(step, clone(proa.steps[index])) ?? []);
  if (proa.failure !== undefined) disagreements.push(`the script fails on proa: ${proa.failure.stack}`);
  else if (proa.steps.length > steps.length) disagreements.push("the script made more calls on proa");
  return { steps, disagreements };
}

/** Starts a pair for the file, or the `describe` block, that calls it. */
export function usePair(settings: ApiServerSettings = {}, options?: ServerOptions): Pair {
  const pair = new Pair(settings, options);
  const running = new AsyncDisposableStack();
  beforeAll(async () => {
    pair.servers = await openServers(running, settings, options);
  });
  afterAll(async () => {
    if (process.env.PROA_TEST_COUNT === "1") console.info(`${pair.agreed} answers agreed`);
    await running.disposeAsync();
  });
  return pair;
}

async function run(script: Script, server: Server, namespace: string) {
  const steps: Step[] = [];
  const api = new Api(server, namespace, steps);
  try {
    await api.quiet.post(api.path(NAMESPACES), { metadata: { name: namespace } });
    await api.quiet.post(api.path(SERVICE_ACCOUNTS), { metadata: { name: "default" } });
    await script(api);
    return { steps };
  } catch (failure) {
    return { steps, failure };
  }
}
