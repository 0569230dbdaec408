import { afterAll, beforeAll, expect } from "vitest";
import { NAMESPACES, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { Api, type Step } from "./api.ts";
import { disagreementOf } from "./compare.ts";
import { type ApiServerSettings, openServers, type Server, type Servers } from "./servers.ts";

export type Script = (api: Api) => Promise<unknown>;

const SHOWN_DISAGREEMENTS = Number(process.env.PROA_TEST_SHOWN ?? 25);

/** Upstream's API server and proa's, side by side. */
export class Pair {
  servers: Servers;
  #scripts = 0;

  /** Runs the script on both, and fails unless every answer agrees. Resolves with upstream's steps. */
  async agree(script: Script): Promise<Step[]> {
    const { steps, disagreements } = await this.compare(script);
    if (disagreements.length > 0) {
      const shown = disagreements.slice(0, SHOWN_DISAGREEMENTS).join("\n");
      expect.fail(`${disagreements.length} of ${steps.length} answers differ\n${shown}`);
    }
    return steps;
  }

  async compare(script: Script): Promise<{ steps: Step[]; disagreements: string[] }> {
    const namespace = `case-${++this.#scripts}`;
    const [upstream, proa] = await Promise.all(
      [this.servers.upstream, this.servers.proa].map((server) => run(script, server, namespace)),
    );
    if (upstream.failure !== undefined) throw new Error("the script fails on upstream", { cause: upstream.failure });
    expect(upstream.steps, "the script compares nothing").not.toHaveLength(0);
    const disagreements = upstream.steps
      .slice(0, proa.steps.length + 1)
      .flatMap((step, index) => disagreementOf(step, proa.steps[index]) ?? []);
    if (proa.failure !== undefined) disagreements.push(`the script fails on proa: ${proa.failure.stack}`);
    else if (proa.steps.length > upstream.steps.length) disagreements.push("the script made more calls on proa");
    return { steps: upstream.steps, disagreements };
  }
}

/** Starts a pair for the file, or the `describe` block, that calls it. */
export function usePair(settings: ApiServerSettings = {}, options?: { fromSource: boolean }): Pair {
  const pair = new Pair();
  const running = new AsyncDisposableStack();
  beforeAll(async () => {
    pair.servers = await openServers(running, settings, options);
  });
  afterAll(() => running.disposeAsync());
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
