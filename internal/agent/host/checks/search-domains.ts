import { randomBytes } from "node:crypto";
import { Resolver } from "node:dns/promises";
import { hasCode } from "../../../errors/inspect.ts";
import { readKernelFile } from "../../../files/kernel-files.ts";
import type { AgentConfig } from "../../config.ts";
import { HOST_RESOLV_CONF, parseResolvConf, searchesKept } from "../../dns/resolv-conf.ts";
import { MAX_RESOLVERS } from "../../dns/resolvers.ts";
import type { Check } from "./check.ts";

const TIMEOUT_MS = 1000;
const FAULTS = {
  address: "has an address for every name, so pods get that for names outside the cluster",
  empty: "says that every name exists, at which some pods give up a look-up",
  failure: "fails for names that it lacks, at which some pods give up a look-up",
  silence: "is silent on names that it lacks, so pods wait or give up",
};

type Outcome = keyof typeof FAULTS | "absent";

/** Pods try most names below each of the host's search domains first. This asks for one there that cannot exist. */
export async function checkSearchDomains(node: AgentConfig): Promise<Check[]> {
  const { resolvConf = HOST_RESOLV_CONF, clusterDns, clusterDomain, droppedSearchDomains } = node;
  const file = parseResolvConf(readKernelFile(resolvConf));
  const servers = file.servers.filter((address) => address !== clusterDns).slice(0, MAX_RESOLVERS);
  const [name, serverFix] = ["DNS", `name a server that works in ${resolvConf}, or another file with --resolv-conf`];
  if (servers.length === 0) {
    const found = `${resolvConf} has no name server, so only the cluster's names resolve`;
    return [{ name, verdict: "warn", found, fix: serverFix }];
  }
  const domains = searchesKept(file, droppedSearchDomains).filter((it) => !`.${it}`.endsWith(`.${clusterDomain}`));
  if (domains.length === 0) return [{ name, verdict: "ok", found: "pods inherit no search domain" }];

  const resolver = new Resolver({ timeout: TIMEOUT_MS, tries: 2 });
  resolver.setServers(servers);
  const unknown = `proa-check.${randomBytes(6).toString("hex")}`;
  const [root, ...outcomes] = await Promise.all([
    outcomeOf(resolver.resolveNs(".")),
    ...domains.map((domain) => outcomeOf(resolver.resolve4(`${unknown}.${domain}`))),
  ]);
  if (root === "silence" && outcomes.every((outcome) => outcome === root)) {
    return [{ name, verdict: "warn", found: `no answer from ${servers.join(", ")}`, fix: serverFix }];
  }
  return domains.map((domain, index) => {
    const outcome = outcomes[index] ?? "absent";
    if (outcome === "absent") return { name, verdict: "ok", found: `the search domain ${domain} does no harm` };
    const fix = `give this node --drop-search-domain ${domain}, and make its pods anew`;
    return { name, verdict: "warn", found: `the search domain ${domain} ${FAULTS[outcome]}`, fix };
  });
}

async function outcomeOf(answer: Promise<unknown>): Promise<Outcome> {
  try {
    await answer;
    return "address";
  } catch (error) {
    if (hasCode(error, "ENOTFOUND")) return "absent";
    if (hasCode(error, "ENODATA")) return "empty";
    return hasCode(error, "ETIMEOUT") || hasCode(error, "ECONNREFUSED") ? "silence" : "failure";
  }
}
