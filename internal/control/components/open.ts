import { randomUUID } from "node:crypto";
import { authenticatedUser, type User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import { Election } from "../../client/leader-election.ts";
import type { Clock } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Part } from "../../lifecycle/run.ts";
import { buildInfoMetric, type Metric, processMetrics, sampled } from "../../metrics/metrics.ts";
import { type Listener, type ListenOptions, openListener } from "../apiserver/http/listener.ts";
import type { HealthChecks } from "../health.ts";
import type { Component, ComponentAccess } from "./components.ts";
import { type StatusOptions, statusHandler } from "./status-port.ts";

export interface ComponentHost {
  clock: Clock;
  nodeName: string;
  clientFor(user: User, userAgent: string): Client;
  credentials: ComponentAccess["credentials"];
  /** For the components' ports. */
  tls: ListenOptions["tls"];
}

export interface OpenComponents extends AsyncDisposable {
  parts: Part[];
  listeners: Listener[];
}

/** Opens the components' ports. Their work starts when the parts are run. */
export async function openComponents(components: readonly Component[], host: ComponentHost): Promise<OpenComponents> {
  await using resources = new AsyncDisposableStack();
  const parts: Part[] = [];
  const listeners: Listener[] = [];
  for (const component of components) {
    const { name, address, port } = component;
    const { part, status } = prepare(component, host);
    parts.push(part);
    if (port === 0) continue;
    const purpose = {
      name: `${name}'s health and metrics`,
      portFlag: `--kube-${name.replace("kube-", "")}-arg secure-port=PORT (0 turns it off)`,
    };
    try {
      listeners.push(
        resources.use(await openListener({ address, port, tls: host.tls, purpose }, statusHandler(status))),
      );
    } catch (error) {
      if (component.needsPort || !(error instanceof OperatorError)) throw error;
      // A second control plane on one host works as well without it.
      component.log.warn("going on without a port for health and metrics", { error });
    }
  }
  const owned = resources.move();
  return { parts, listeners, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

function prepare(component: Component, host: ComponentHost): { part: Part; status: StatusOptions } {
  const { name, log, election: settings } = component;
  const { clock, credentials } = host;
  const user = authenticatedUser(`system:${name}`);
  const deps = { client: host.clientFor(user, name), clock, log };
  const run = (guard: (client: Client) => Client, signal: AbortSignal): Promise<void> => {
    const clientFor = (other: User): Client => guard(host.clientFor(other, name));
    return component.run({ client: clientFor(user), clientFor, credentials }, signal);
  };
  const metrics: Metric[] = [component.metrics, buildInfoMetric(), ...processMetrics()];
  if (!settings.isOn) {
    return {
      part: (signal) => run((client) => client, signal),
      status: { ...deps, living: { ping() {} }, ready: component.ready, metrics },
    };
  }
  const election = new Election({ ...deps, ...settings, identity: `${host.nodeName}_${randomUUID()}` });
  const leading = sampled("gauge", "leader_election_master_status", "1 on the leader, and 0 on the others.", () => [
    [{ name: settings.leaseName }, Number(election.isLeader)],
  ]);
  // One that stands by is as ready as it can be.
  const ready: HealthChecks = Object.fromEntries(
    Object.entries(component.ready).map(([key, check]) => [key, () => election.isLeader && check()]),
  );
  return {
    part: (signal) => election.run((term) => run((client) => client.guardedBy(term.check), term.signal), signal),
    status: {
      ...deps,
      living: { leaderElection: () => election.checkHealth() },
      ready,
      metrics: [leading, ...metrics],
    },
  };
}
