import { getCiphers } from "node:tls";
import type { PortSettings } from "../net/tls-server.ts";
import { APISERVER_FLAG, type ApiServerSettings, readCount, unsupported } from "./apiserver-settings.ts";
import { badValue, readPeriod, readSwitch } from "./values.ts";

/** How much the API server takes on at once, and for how long. */
export interface ServingArguments {
  /** What the priority levels share. */
  seats: number;
  requestTimeoutMs: number;
  minWatchSeconds: number;
  port: PortSettings;
}

export function readServingArguments(settings: ApiServerSettings): ServingArguments {
  if (settings.one("profiling", readSwitch)) throw unsupported("profiling=true", "proa has no profiler");
  if (settings.one("enable-priority-and-fairness", readSwitch) === false) {
    throw unsupported("enable-priority-and-fairness=false", "raise max-requests-inflight instead");
  }
  const inFlight = (name: string): number | undefined => settings.one(`max-${name}-inflight`, readCount);
  const seats = (inFlight("requests") ?? 400) + (inFlight("mutating-requests") ?? 200);
  if (seats === 0) throw badValue(`${APISERVER_FLAG} max-requests-inflight`, "0", "give 1 or more");
  const version = settings.choice("tls-min-version", ["VersionTLS12", "VersionTLS13"]);
  return {
    seats,
    requestTimeoutMs: settings.one("request-timeout", readPeriod) ?? 60_000,
    minWatchSeconds: settings.one("min-request-timeout", readCount) || 1800,
    port: {
      maxStreams: settings.one("http2-max-streams-per-connection", readCount) || undefined,
      minVersion: version === "VersionTLS13" ? "TLSv1.3" : "TLSv1.2",
      ciphers: settings
        .list("tls-cipher-suites")
        ?.map((name) => openSslNameOf(`${APISERVER_FLAG} tls-cipher-suites`, name))
        .join(":"),
    },
  };
}

export function openSslNameOf(flag: string, name: string): string {
  const [, exchange, cipher = ""] = /^TLS_(ECDHE_(?:RSA|ECDSA)|RSA)_WITH_(\w+)$/.exec(name) ?? [];
  const parts = [
    exchange === "RSA" ? [] : exchange,
    cipher.replace(/^AES_/, "AES").replace(/_CBC|(?<=1305)_SHA256/, ""),
  ];
  const converted = exchange === undefined ? name : parts.flat().join("_").replaceAll("_", "-");
  if (name.startsWith("TLS_") && getCiphers().includes(converted.toLowerCase())) return converted;
  const fix = "give names such as TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256";
  throw badValue(flag, name, fix);
}
