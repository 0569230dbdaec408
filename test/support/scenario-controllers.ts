import { setTimeout } from "node:timers/promises";
import type { User } from "../../internal/api/user.ts";
import type { Client } from "../../internal/client/client.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { readControllerArguments } from "../../internal/config/controller-arguments.ts";
import { runControllers } from "../../internal/control/controllers/controllers.ts";
import { createLogger } from "../../internal/log/logger.ts";
import { parseCidr } from "../../internal/net/ip.ts";
import { startPart } from "./running.ts";

export type ClientFor = (user: User) => Client;

export const ROOT_CA = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

export const WRITES = ["create", "update", "patch", "delete", "deleteCollection"];

/** Arguments for simulated nodes, which send none. */
export const NO_HEARTBEATS = [
  "node-monitor-grace-period=24h",
  "node-startup-grace-period=24h",
  "node-monitor-period=6h",
];

/** Runs proa's controllers until disposal. `args` are as for the flag. Their warnings and errors go to `write`. */
export function startControllers(
  clientFor: ClientFor,
  {
    clock = systemClock,
    write = (line: string) => console.warn(line.trimEnd()),
    args = [],
    authorities = undefined,
    signToken = async () => "unsigned",
  } = {},
) {
  const log = createLogger({ clock, write });
  const tuning = readControllerArguments([...NO_HEARTBEATS, ...args]);
  const settings = { ...tuning, signToken, authorities, clusterCidrs: [parseCidr("10.42.0.0/16")], rootCa: ROOT_CA };
  return startPart((signal) => runControllers({ clientFor, clock, log, settings }, signal));
}

/** Passes each call of a Client's methods through `around`. */
export function intercepted(clientFor: ClientFor, around: (method: string, args, call) => unknown): ClientFor {
  return (user) =>
    new Proxy(clientFor(user), {
      get:
        (client, method: string) =>
        (...args) =>
          around(method, args, (...given) => client[method](...given)),
    });
}

/** Delays watch events, and by another amount for each watch, so that caches disagree with each other too. */
export function lagging(clientFor: ClientFor): ClientFor {
  let watches = 0;
  return intercepted(clientFor, async (method, args, call) => {
    if (method !== "watch") return await call(...args);
    const [resource, options, onEvent] = args;
    const lagMs = 10 + ((watches++ * 37) % 140);
    let delivered: Promise<unknown> = Promise.resolve();
    try {
      await call(resource, options, (event) => {
        delivered = Promise.all([delivered, setTimeout(lagMs)]).then(() => onEvent(event));
      });
    } finally {
      await delivered;
    }
  });
}

/** The system's clock, with the timers that are set on it. */
export function watchedClock(isCounted = (_delayMs: number) => true) {
  const timers = new Set();
  const after = (delayMs, callback) => {
    const cancel = systemClock.after(delayMs, () => {
      timers.delete(cancel);
      callback();
    });
    if (isCounted(delayMs)) timers.add(cancel);
    return () => {
      timers.delete(cancel);
      cancel();
    };
  };
  return { clock: { ...systemClock, after }, timers };
}
