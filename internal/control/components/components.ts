import type { User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import { WorkQueueMetrics } from "../../client/work-queue-metrics.ts";
import type { Clock } from "../../clock/clock.ts";
import { type ComponentArguments, type ElectionSettings, resolveElection } from "../../config/component-arguments.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { untilLull } from "../../lifecycle/lull.ts";
import type { Logger } from "../../log/logger.ts";
import type { Metric } from "../../metrics/metrics.ts";
import { runCloudController } from "../cloud/cloud.ts";
import type { ControllerSettings } from "../controllers/context.ts";
import type { HealthChecks } from "../health.ts";
import { SchedulerMetrics } from "../scheduler/metrics.ts";

/** The scheduler, the controllers or the cloud controller: a part that runs on one server at a time, and has a port of its own. */
export interface Component {
  /** Upstream's. It names the user, the user agent, the lease and the flag. */
  name: "kube-scheduler" | "kube-controller-manager" | "cloud-controller-manager";
  log: Logger;
  address: string;
  /** 0 for none. */
  port: number;
  /** Whether the operator asked for that port. The default one is left to whoever has it. */
  needsPort: boolean;
  election: ElectionSettings;
  metrics: Metric;
  /** What must hold, while it runs, for it to count as ready. */
  ready: HealthChecks;
  /** May be called again after an abort. */
  run(access: ComponentAccess, signal: AbortSignal): Promise<void>;
}

export interface ComponentAccess {
  /** The component's own. */
  client: Client;
  clientFor(user: User): Client;
  credentials: Pick<ControllerSettings, "rootCa" | "signToken" | "authorities">;
}

interface ComponentDeps {
  config: ServerConfig;
  clock: Clock;
  log: Logger;
  /** Whether another server could be running them too, and so whether they elect a leader unless told otherwise. */
  mayHaveRivals: boolean;
}

/** Those that are not disabled. It starts nothing, so a wrong setting is refused before anything has changed. */
export async function planComponents(deps: ComponentDeps): Promise<Component[]> {
  const { disabled } = deps.config;
  return [
    ...(disabled.controllers ? [] : [controllers(deps)]),
    ...(disabled.scheduler ? [] : [await scheduler(deps)]),
    ...(disabled.cloud ? [] : [cloudController(deps)]),
  ];
}

function cloudController(deps: ComponentDeps): Component {
  const { config, clock } = deps;
  const [log, metrics] = [deps.log.named("cloud"), new WorkQueueMetrics()];
  return {
    ...common(deps, "cloud-controller-manager", { port: 10258, given: config.cloud }),
    log,
    metrics,
    ready: {},
    run: ({ client }, signal) => runCloudController({ client, clock, log, config, metrics }, signal),
  };
}

async function scheduler(deps: ComponentDeps): Promise<Component> {
  const { component, configFile } = deps.config.scheduler;
  const reader = configFile === undefined ? undefined : await import("../scheduler-file/read.ts");
  const file = await reader?.readSchedulerFile(configFile ?? "");
  const [log, metrics] = [deps.log.named("scheduler"), new SchedulerMetrics(deps.clock)];
  return {
    ...common(deps, "kube-scheduler", { port: 10259, given: component, fromFile: file?.election }),
    log,
    metrics,
    ready: {
      "sched-handler-sync"() {
        if (metrics.state === undefined) throw new Error("the scheduler has yet to read the cluster");
      },
    },
    async run({ client }, signal) {
      const { runScheduler } = await import("../scheduler/scheduler.ts");
      await runScheduler({ client, clock: deps.clock, log, metrics, settings: file?.settings }, signal);
    },
  };
}

function controllers(deps: ComponentDeps): Component {
  const { config, clock, log } = deps;
  const metrics = new WorkQueueMetrics();
  return {
    ...common(deps, "kube-controller-manager", { port: 10257, given: config.controllers.component }),
    log: log.named("controllers"),
    metrics,
    ready: {},
    async run({ clientFor, credentials }, signal) {
      const { runControllers } = await import("../controllers/controllers.ts");
      const settings = { ...config.controllers, ...credentials, clusterCidrs: config.clusterCidrs };
      const beforeInventory = (own: AbortSignal) => untilLull(clock, own);
      await runControllers({ clientFor, clock, log, settings, metrics, beforeInventory }, signal);
    },
  };
}

function common(
  { config, mayHaveRivals }: ComponentDeps,
  name: Component["name"],
  { port, given, fromFile = {} }: { port: number; given: ComponentArguments; fromFile?: Partial<ElectionSettings> },
): Pick<Component, "name" | "address" | "port" | "needsPort" | "election"> {
  const election = resolveElection(name, [given.election, fromFile, { isOn: mayHaveRivals }]);
  return {
    name,
    address: given.address ?? "127.0.0.1",
    port: given.port ?? (config.opensDefaultPorts ? port : 0),
    needsPort: given.port !== undefined,
    election,
  };
}
