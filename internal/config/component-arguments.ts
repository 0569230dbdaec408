import { OperatorError } from "../errors/operator-error.ts";
import { badValue, readDnsName, readIp, readPeriod, readPort, readSwitch } from "./values.ts";

export interface ElectionSettings {
  isOn: boolean;
  leaseNamespace: string;
  leaseName: string;
  leaseMs: number;
  renewDeadlineMs: number;
  retryMs: number;
}

/** The settings that the scheduler and the controllers both take. Each holds only what was given. */
export interface ComponentArguments {
  /** For health and metrics. */
  address?: string;
  /** 0 for none. */
  port?: number;
  election: Partial<ElectionSettings>;
}

export const COMPONENT_ARGUMENT_NAMES = [
  "bind-address",
  "leader-elect",
  "leader-elect-lease-duration",
  "leader-elect-renew-deadline",
  "leader-elect-resource-lock",
  "leader-elect-resource-name",
  "leader-elect-resource-namespace",
  "leader-elect-retry-period",
  "profiling",
  "secure-port",
] as const;

export function readComponentArguments(flag: string, valuesOf: (name: string) => string[]): ComponentArguments {
  const one = <T>(name: (typeof COMPONENT_ARGUMENT_NAMES)[number], read: (flag: string, text: string) => T) => {
    const text = valuesOf(name).at(-1);
    return text === undefined ? undefined : read(`${flag} ${name}`, text);
  };
  one("leader-elect-resource-lock", (setting, text) => {
    if (text !== "leases") throw badValue(setting, text, "give leases");
  });
  one("profiling", (setting, text) => {
    if (readSwitch(setting, text)) throw badValue(setting, text, "leave it out: proa has no profiler");
  });
  return {
    address: one("bind-address", readIp),
    port: one("secure-port", (setting, text) => (text === "0" ? 0 : readPort(setting, text))),
    election: {
      isOn: one("leader-elect", readSwitch),
      leaseNamespace: one("leader-elect-resource-namespace", readDnsName),
      leaseName: one("leader-elect-resource-name", readDnsName),
      leaseMs: one("leader-elect-lease-duration", readPeriod),
      renewDeadlineMs: one("leader-elect-renew-deadline", readPeriod),
      retryMs: one("leader-elect-retry-period", readPeriod),
    },
  };
}

// Upstream's rule, by which the same settings serve both.
const RETRY_MARGIN = 1.2;

/** Fills in upstream's defaults. Of the layers, the first that has a setting holds. */
export function resolveElection(component: string, layers: readonly Partial<ElectionSettings>[]): ElectionSettings {
  const given = <K extends keyof ElectionSettings>(key: K) => layers.find((layer) => layer[key] !== undefined)?.[key];
  const settings = {
    isOn: given("isOn") ?? true,
    leaseNamespace: given("leaseNamespace") ?? "kube-system",
    leaseName: given("leaseName") ?? component,
    leaseMs: given("leaseMs") ?? 15_000,
    renewDeadlineMs: given("renewDeadlineMs") ?? 10_000,
    retryMs: given("retryMs") ?? 2000,
  };
  const { leaseMs, renewDeadlineMs, retryMs } = settings;
  if (leaseMs > renewDeadlineMs && renewDeadlineMs > retryMs * RETRY_MARGIN) return settings;
  const times = `a lease duration of ${leaseMs / 1000}s, a renew deadline of ${renewDeadlineMs / 1000}s and a retry period of ${retryMs / 1000}s`;
  throw new OperatorError(`${component} cannot elect a leader with ${times}`, {
    fix: `make the duration longer than the deadline, and the deadline more than ${RETRY_MARGIN} times the period`,
  });
}
