import { resolve } from "node:path";
import { parseDurationMs } from "../api/duration.ts";
import type { Taint } from "../api/generated/core-v1.ts";
import { dnsSubdomainErrors, labelValueErrors, qualifiedNameErrors } from "../api/names.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { addressAt, type Cidr, formatCidr, formatIp, parseCidr, parseIp } from "../net/ip.ts";
import { suggestOr } from "./suggest.ts";

/** Readers for the text of a setting. Each takes the flag's name, for its error. */

export function badValue(flag: string, text: string, fix: string): OperatorError {
  return new OperatorError(`${flag} cannot be ${JSON.stringify(text)}`, { fix });
}

/** A repeatable flag's values, each of which may be several with commas between. */
export function splitList(values: readonly string[]): string[] {
  return values.flatMap((value) => value.split(",").map((item) => item.trim())).filter((item) => item !== "");
}

export function splitPair(text: string): [name: string, value: string | undefined] {
  const at = text.indexOf("=");
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

/** Reads a component's settings, each given as name=value. Returns what gives one setting's values, in order. */
export function readNamedValues(
  flag: string,
  texts: readonly string[],
  names: readonly string[],
  aliases: ReadonlyMap<string, string> = new Map(),
  mayBeEmpty: readonly string[] = [],
): (name: string) => string[] {
  const pairs = texts.map((text) => {
    const [given, value] = splitPair(text.replace(/^--/, ""));
    const name = aliases.get(given) ?? given;
    if (!names.includes(name)) {
      throw new OperatorError(`${flag} ${name} is not supported`, {
        fix: suggestOr(name, names, `leave it out: it takes ${names.toSorted().join(", ")}`),
      });
    }
    if (value === undefined || (value === "" && !mayBeEmpty.includes(name))) {
      throw new OperatorError(`${flag} ${given} has no value`, { fix: `give ${given}=VALUE` });
    }
    return { name, value };
  });
  return (wanted) => pairs.flatMap(({ name, value }) => (name === wanted ? [value] : []));
}

export function readDelay(flag: string, text: string): number {
  const delayMs = parseDurationMs(text) ?? -1;
  if (delayMs >= 0) return delayMs;
  throw badValue(flag, text, "give a duration with its unit, as in 90s or 1h30m");
}

export function readPeriod(flag: string, text: string): number {
  const periodMs = readDelay(flag, text);
  if (periodMs >= 100) return periodMs;
  throw badValue(flag, text, "give 100ms or more");
}

export function readPort(flag: string, text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535) return Number(text);
  throw badValue(flag, text, "give a port from 1 to 65535");
}

export function readPortRange(flag: string, text: string): { first: number; last: number } {
  const [first = 0, last = 0] = (/^(\d{1,5})-(\d{1,5})$/.exec(text) ?? []).slice(1).map(Number);
  if (first >= 1 && first <= last && last <= 65_535) return { first, last };
  throw badValue(flag, text, "give the first and the last port, as in 30000-32767");
}

export function readIp(flag: string, text: string): string {
  const ip = parseIp(text);
  if (ip === undefined) throw badValue(flag, text, "give one IP address, as in 192.168.1.10");
  return formatIp(ip);
}

export function readCidr(flag: string, text: string): Cidr {
  const cidr = parseCidr(text);
  if (cidr === undefined) throw badValue(flag, text, "give an address range, as in 10.42.0.0/16");
  const start = addressAt(cidr, 0n);
  if (start.value === cidr.ip.value) return cidr;
  throw badValue(flag, text, `start the range at its first address: ${formatCidr({ ...cidr, ip: start })}`);
}

export function readDnsName(flag: string, text: string): string {
  const [why] = dnsSubdomainErrors(text);
  if (why !== undefined) throw badValue(flag, text, `it ${why}`);
  return text;
}

export function readPath(flag: string, text: string): string {
  if (text === "") throw badValue(flag, text, "give a path");
  return resolve(text);
}

export function readFileMode(flag: string, text: string): number {
  if (/^(?:0o?)?[0-7]{3}$/.test(text)) return Number.parseInt(text.slice(-3), 8);
  throw badValue(flag, text, "give a mode in octal, as in 644");
}

export function readSwitch(flag: string, text: string): boolean {
  // k3s reads its file as YAML 1.1, which has these words too.
  if (/^(?:1|t|true|y|yes|on)$/i.test(text)) return true;
  if (/^(?:0|f|false|n|no|off)$/i.test(text)) return false;
  throw badValue(flag, text, "give true or false");
}

export function readLabel(flag: string, text: string): [key: string, value: string] {
  const [key, value = ""] = splitPair(text);
  const [why] = [...qualifiedNameErrors(key), ...labelValueErrors(value).map((problem) => `the value ${problem}`)];
  if (why !== undefined) throw badValue(flag, text, `give key=value: ${why}`);
  return [key, value];
}

const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;

export function readTaint(flag: string, text: string): Taint {
  const effect = TAINT_EFFECTS.find((known) => text.endsWith(`:${known}`));
  if (effect === undefined)
    throw badValue(flag, text, `give key=value:effect, with one of ${TAINT_EFFECTS.join(", ")}`);
  const [key, value] = readLabel(flag, text.slice(0, -effect.length - 1));
  return { key, value: value || undefined, effect };
}

export function readServerUrl(flag: string, text: string): string {
  const url = URL.parse(text);
  if (url?.protocol === "https:" && url.href === `${url.origin}/`) return url.origin;
  throw badValue(flag, text.replace(/\/\/.*@/, "//"), "give https://HOST:PORT, as in https://192.168.1.10:6443");
}
