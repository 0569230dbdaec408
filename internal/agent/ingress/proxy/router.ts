import { createSecureContext, type SecureContext } from "node:tls";
import { RE2JS } from "re2js";
import type { Match, Rule, Site, TextMatch } from "../../../routing/sites.ts";

/** What rules look at. */
export interface Asked {
  /** In lower case, with no port. */
  hostname: string;
  method: string;
  /** As `pathToMatch` gives it. */
  path: string;
  query: string;
  headers: Readonly<Record<string, string | string[] | undefined>>;
}

/** The sites of one port. */
export class Router {
  readonly port: number;
  readonly isTls: boolean;
  readonly #sites: Map<string, Site>;
  readonly #contexts = new Map<Site, SecureContext>();
  readonly #patterns = new Map<string, RE2JS>();

  constructor(sites: readonly Site[]) {
    this.port = sites[0]?.port ?? 0;
    this.isTls = sites[0]?.isTls ?? false;
    this.#sites = new Map(sites.map((site) => [site.hostname, site]));
  }

  route(asked: Asked): Rule | undefined {
    for (const [depth, hostname] of coveringNames(asked.hostname).entries()) {
      const rule = this.#sites
        .get(hostname)
        ?.rules.find(({ match }) => !(match.isSingleLabel && depth > 1) && this.#matches(match, asked));
      if (rule !== undefined) return rule;
    }
    return undefined;
  }

  contextFor(serverName: string): SecureContext | undefined {
    const sites = coveringNames(serverName.toLowerCase()).map((hostname) => this.#sites.get(hostname));
    const site = sites.find((it) => it?.certificate !== undefined);
    if (site === undefined) return undefined;
    const context = this.#contexts.get(site) ?? createSecureContext(site.certificate);
    this.#contexts.set(site, context);
    return context;
  }

  get anyNameCertificate(): Site["certificate"] {
    return this.#sites.get("")?.certificate;
  }

  #matches({ path, method, headers = [], query = [], isGrpc }: Match, asked: Asked): boolean {
    const header = (name: string) => (Object.hasOwn(asked.headers, name) ? String(asked.headers[name]) : undefined);
    if (path && !("prefix" in path ? isBelow(asked.path, path.prefix) : this.#fits(path, asked.path))) return false;
    if (isGrpc && !header("content-type")?.startsWith("application/grpc")) return false;
    return (
      (method === undefined || method === asked.method) &&
      headers.every((wanted) => this.#fits(wanted, header(wanted.name))) &&
      query.every((wanted) => this.#fits(wanted, new URLSearchParams(asked.query).get(wanted.name) ?? undefined))
    );
  }

  #fits(wanted: TextMatch, text: string | undefined): boolean {
    if (text === undefined || "exact" in wanted) return "exact" in wanted && text === wanted.exact;
    const pattern = this.#patterns.get(wanted.pattern) ?? RE2JS.compile(wanted.pattern);
    this.#patterns.set(wanted.pattern, pattern);
    return pattern.matches(text);
  }
}

/** The most specific first: the name, each wildcard above it, and any. */
function coveringNames(hostname: string): string[] {
  const names = [hostname];
  for (let dot = hostname.indexOf("."); dot > 0; dot = hostname.indexOf(".", dot + 1))
    names.push(`*${hostname.slice(dot)}`);
  return [...names, ""];
}

/** `prefix` has no final slash. */
function isBelow(path: string, prefix: string): boolean {
  return path.startsWith(prefix) && (path.length === prefix.length || path[prefix.length] === "/");
}
