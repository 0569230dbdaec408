import { INGRESS_SERVICE } from "../api/built-ins.ts";
import { NODES, type Pod } from "../api/generated/core-v1.ts";
import { type InformerDeps, Informers } from "../client/informer.ts";
import { sleep } from "../clock/clock.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { type Part, runAll } from "../lifecycle/run.ts";
import { followHostChanges } from "../net/host-changes.ts";
import type { Uplink } from "../net/uplink.ts";
import { findProgram } from "../process/run.ts";
import type { AgentConfig } from "./config.ts";
import { runDns } from "./dns/dns.ts";
import { isIngressRunning } from "./ingress/paths.ts";
import type { NetworkContext, Round } from "./network-context.ts";
import { keepFirewallOpen } from "./overlay/firewall.ts";
import { openHostRules } from "./overlay/host-rules.ts";
import { runOverlay } from "./overlay/overlay.ts";
import { podMtu } from "./overlay/plan.ts";
import { PolicyEnforcer } from "./policy/enforcer.ts";
import { removeServiceRules, runProxy } from "./proxy/proxy.ts";
import { watchServices } from "./proxy/service-view.ts";

export interface NetworkDeps extends InformerDeps {
  config: AgentConfig;
  uplink: Uplink;
  isForeign?: boolean;
}

const PATROL_PERIOD_MS = 5000;
const PACKAGE_BY_PROGRAM = { nft: "nftables", ip: "iproute2", conntrack: "conntrack" };

/** Names all missing programs at once, before anything is started. */
export function checkNetworkHost(): void {
  const missing = Object.entries(PACKAGE_BY_PROGRAM).filter(([program]) => findProgram(program) === undefined);
  if (missing.length === 0) return;
  throw new OperatorError(`cannot set up the pod network: ${missing.map(([name]) => name).join(", ")} not found`, {
    fix: `install what is missing (on Debian: "apt-get install ${missing.map(([, from]) => from).join(" ")}")`,
  });
}

/** All of a node's network. Its rules and routes outlast it, so that a restart breaks no connection. */
export class NodeNetwork {
  readonly #deps: NetworkDeps;
  readonly #policies: PolicyEnforcer;
  readonly uplink: Uplink;

  constructor(deps: NetworkDeps) {
    this.#deps = deps;
    this.#policies = new PolicyEnforcer({ ...deps, log: deps.log.named("policy") });
    this.uplink = deps.uplink;
  }

  get podMtu(): number {
    return podMtu(this.#deps.config, this.uplink);
  }

  /** Resolves once the policies hold for a pod at these addresses. None of its containers may start before. */
  admit(pod: Pod, addresses: readonly string[], signal: AbortSignal): Promise<void> {
    return this.#policies.admit(pod, addresses, signal);
  }

  run(signal: AbortSignal): Promise<void> {
    return runAll([(running) => this.#serve(running)], signal);
  }

  async #serve(signal: AbortSignal): Promise<void> {
    const { config, clock, log } = this.#deps;
    const rounds: Round[] = [];
    const looks: Round[] = [() => this.uplink.refresh()];
    // Ends the informers also when a part fails.
    const ended = new AbortController();
    using _ = { [Symbol.dispose]: () => ended.abort() };
    const informers = new Informers(this.#deps, AbortSignal.any([signal, ended.signal]));
    const context: NetworkContext = {
      ...this.#deps,
      informers,
      nodes: informers.of(NODES),
      view: watchServices(informers),
      flushes: new EventTarget(),
      patrol: (round) => void rounds.push(round),
      onHostChange: (round) => void looks.push(round),
    };
    const named = (name: string): NetworkContext => ({ ...context, log: log.named(name) });
    const parts: Part[] = [
      await openHostRules(context, signal),
      (own) => keepFirewallOpen(context, own),
      (own) => runOverlay(named("overlay"), own),
      (own) => this.#policies.run(context, own),
      (own) => (config.disabled.proxy ? removeServiceRules(own) : runProxy(named("proxy"), own)),
      (own) => runIngressWhenUsed(named("ingress"), own),
      (own) => this.#patrol(rounds, own),
      (own) => followHostChanges(() => void this.#makeRounds(looks, own), { clock, log }, own),
    ];
    if (!config.disabled.dns) parts.push((own) => runDns(named("dns"), own));
    await runAll(parts, signal);
  }

  async #patrol(rounds: readonly Round[], signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(this.#deps.clock, PATROL_PERIOD_MS, signal);
      await this.#makeRounds(rounds, signal);
    }
  }

  async #makeRounds(rounds: readonly Round[], signal: AbortSignal): Promise<void> {
    for (const round of rounds) {
      try {
        await round();
      } catch (error) {
        if (!signal.aborted) this.#deps.log.warn("cannot check the host's network", { error });
      }
    }
  }
}

async function runIngressWhenUsed(context: NetworkContext, signal: AbortSignal): Promise<void> {
  const { services } = context.view;
  if (!isIngressRunning()) {
    if (context.config.disabled.ingress) return;
    await services.until(() => services.get(INGRESS_SERVICE) !== undefined, signal);
  }
  await (await import("./ingress/supervisor.ts")).superviseIngress(context, signal);
}
