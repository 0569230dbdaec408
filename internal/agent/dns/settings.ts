import { isRecord } from "../../api/json.ts";
import { messageOf } from "../../errors/inspect.ts";
import { formatIp, parseIp } from "../../net/ip.ts";
import type { AgentConfig } from "../config.ts";
import type { Resolver } from "./resolvers.ts";

/** What the cluster's ConfigMap says. Names are in lower case, with no final dot. */
export interface DnsSettings {
  hosts: ReadonlyMap<string, string[]>;
  hostsAt: ReadonlyMap<string, string[]>;
  stubZones: ReadonlyMap<string, Resolver[]>;
  /** In place of the host's, unless it is empty. */
  resolvers: Resolver[];
}

type Cluster = Pick<AgentConfig, "clusterDns" | "clusterDomain">;

export const NO_SETTINGS: DnsSettings = { hosts: new Map(), hostsAt: new Map(), stubZones: new Map(), resolvers: [] };

const KEYS = ["hosts", "stubDomains", "upstreamNameservers"];
const NAME = /^(?=.{1,253}$)[\w-]{1,63}(?:\.[\w-]{1,63})*$/;
const MAX_SERVERS = 3;
const MAX_ZONES = 256;
const MAX_PROBLEMS = 5;

/** A wrong line of `hosts` is skipped. Any other key that is wrong keeps its last value. */
export async function readDnsSettings(data: Readonly<Record<string, string>>, last: DnsSettings, cluster: Cluster) {
  const unknown = Object.keys(data).filter((key) => !KEYS.includes(key));
  const problems = unknown.map((key) => `the key ${quoted(key)} is unknown: use ${KEYS.join(", ")}`);
  const read = async <T>(key: string, convert: (value: unknown) => T, kept: T): Promise<T> => {
    try {
      const text = data[key];
      return convert(text === undefined ? null : (await import("../../api/codec/yaml.ts")).readYaml(text).value);
    } catch (error) {
      problems.push(`${key}: ${messageOf(error)}`);
      return kept;
    }
  };
  const settings = {
    ...readHosts(data.hosts ?? "", cluster, (problem) => problems.push(problem)),
    stubZones: await read("stubDomains", (value) => readZones(value ?? {}, cluster), last.stubZones),
    resolvers: await read("upstreamNameservers", (value) => readServers(value ?? [], cluster), last.resolvers),
  };
  return { settings, problems: problems.slice(0, MAX_PROBLEMS) };
}

function readHosts(text: string, cluster: Cluster, report: (problem: string) => void) {
  const [hosts, hostsAt] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const [written = "", ...rest] = (line.split("#")[0] ?? "").trim().split(/\s+/);
    if (written === "") continue;
    try {
      const ip = parseIp(written);
      if (ip === undefined || rest.length === 0) throw new Error("give an IP address, and then its names");
      const [address, names] = [formatIp(ip), rest.map((name) => readName(name, cluster))];
      for (const name of names) hosts.get(name)?.push(address) ?? hosts.set(name, [address]);
      if (!hostsAt.has(address)) hostsAt.set(address, names.slice(0, 1));
    } catch (error) {
      report(`hosts, line ${index + 1}: ${messageOf(error)}`);
    }
  }
  return { hosts, hostsAt };
}

function readZones(value: unknown, cluster: Cluster): Map<string, Resolver[]> {
  if (!isRecord(value)) throw new Error("give each zone its servers, as in {corp.example: [192.168.1.1]}");
  if (Object.keys(value).length > MAX_ZONES) throw new Error(`give at most ${MAX_ZONES} zones`);
  return new Map(
    Object.entries(value).map(([zone, servers]) => {
      const resolvers = readServers(servers, cluster);
      if (resolvers.length === 0) throw new Error(`give ${quoted(zone)} a server`);
      return [readName(zone, cluster), resolvers];
    }),
  );
}

function readServers(value: unknown, { clusterDns }: Cluster): Resolver[] {
  const texts = [value].flat();
  if (texts.length > MAX_SERVERS) throw new Error(`give at most ${MAX_SERVERS} servers`);
  return texts.map((item) => {
    const text = typeof item === "string" ? item : JSON.stringify(item);
    const [, bracketed, plain, port = "53"] = /^(?:\[(.+)\]|([^:]+)):(\d{1,5})$/.exec(text) ?? [];
    const ip = parseIp(bracketed ?? plain ?? text);
    if (ip === undefined || Number(port) < 1 || Number(port) > 65_535) {
      throw new Error(`${quoted(text)} is no server: give an IP address, perhaps with a port`);
    }
    if (formatIp(ip) === clusterDns) throw new Error(`${clusterDns} is the cluster's own DNS: give another server`);
    return { address: formatIp(ip), port: Number(port) };
  });
}

function readName(text: string, { clusterDomain }: Cluster): string {
  const name = text.toLowerCase().replace(/\.$/, "");
  if (!NAME.test(name)) throw new Error(`${quoted(text)} is no DNS name: give one in ASCII, with no wildcard`);
  if (`.${name}`.endsWith(`.${clusterDomain}`)) throw new Error(`${name} is in the cluster's domain: use a Service`);
  return name;
}

function quoted(text: string): string {
  return JSON.stringify(text.slice(0, 100));
}
