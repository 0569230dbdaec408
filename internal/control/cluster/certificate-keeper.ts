import { X509Certificate } from "node:crypto";
import { type Clock, sleep } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { movePeers } from "../../config/store-settings.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { retry } from "../../lifecycle/run.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { Logger } from "../../log/logger.ts";
import { addressAt, formatIp, parseIp } from "../../net/ip.ts";
import { DATE_CHECK_MS, RENEW_BEFORE_MS } from "../../pki/leaf.ts";
import {
  type CertificateOptions,
  type Certificates,
  ensureCertificates,
  LEAVES,
  type LeafName,
} from "./certificates.ts";

interface KeeperDeps {
  config: ServerConfig;
  tlsDirectory: string;
  clock: Clock;
  log: Logger;
}

const LEAF_NAMES = Object.keys(LEAVES) as LeafName[];

/** Keeps the server's certificates good while it runs. */
export class CertificateKeeper {
  /** Its leaves are replaced in place, so read them at each use. */
  readonly certificates: Certificates;
  readonly #deps: KeeperDeps;
  readonly #listeners = new Set<() => unknown>();
  readonly #turns = new Turns();
  #addresses: readonly string[];
  #dueMs: number;

  static async open(deps: KeeperDeps): Promise<CertificateKeeper> {
    return new CertificateKeeper(deps, await ensureCertificates(optionsOf(deps, deps.config.node.ips)));
  }

  private constructor(deps: KeeperDeps, certificates: Certificates) {
    this.certificates = certificates;
    this.#deps = deps;
    this.#addresses = deps.config.node.ips;
    this.#dueMs = dueMsOf(certificates);
  }

  /** Calls back after each refresh. */
  subscribe(listener: () => unknown): void {
    this.#listeners.add(listener);
  }

  /** Takes up what is on disk, after reissuing what the date or the host's addresses call for. */
  refresh(addresses = this.#addresses): Promise<void> {
    this.#addresses = addresses;
    return this.#turns.take(async () => {
      const next = await ensureCertificates(optionsOf(this.#deps, this.#addresses));
      const signers = Object.values(LEAVES).map(({ authority }) => authority);
      if (signers.some((name) => next[name].certificate !== this.certificates[name].certificate)) {
        throw new OperatorError(`a CA in ${this.#deps.tlsDirectory} has changed`, { fix: "restart proa to use it" });
      }
      for (const name of LEAF_NAMES) this.certificates[name] = next[name];
      for (const listener of this.#listeners) await listener();
      this.#dueMs = dueMsOf(next);
    });
  }

  /** It looks at the clock often, since that can be set forward at any moment. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#deps;
    const backoff = { initialMs: DATE_CHECK_MS, maxMs: 3_600_000 };
    for (;;) {
      await sleep(clock, DATE_CHECK_MS, signal);
      if (clock.nowMs() <= this.#dueMs) continue;
      await retry(() => this.refresh(), { failure: "cannot renew the certificates", clock, log, signal, backoff });
    }
  }
}

/** Where this host's own programs reach its API server. */
export function localAddress({ listen }: ServerConfig): string {
  return parseIp(listen.address)?.value === 0n ? "127.0.0.1" : listen.address;
}

function dueMsOf(certificates: Certificates): number {
  const ends = LEAF_NAMES.map((name) => new X509Certificate(certificates[name].certificate).validToDate.getTime());
  return Math.min(...ends) - RENEW_BEFORE_MS;
}

function optionsOf({ config, ...rest }: KeeperDeps, addresses: readonly string[]): CertificateOptions {
  const { serviceCidrs, clusterDomain, node, advertise, advertisesNode, tlsNames } = config;
  const inCluster = ["", ".default", ".default.svc", `.default.svc.${clusterDomain}`].map((it) => `kubernetes${it}`);
  const clusterIps = serviceCidrs.map((cidr) => formatIp(addressAt(cidr, 1n)));
  const onHost = ["localhost", "127.0.0.1", "::1", localAddress(config), node.name, ...addresses];
  const given = [...(advertisesNode ? [] : [advertise.address]), ...node.externalIps, ...tlsNames];
  const peers = movePeers(config.store.peers, node.ips[0] ?? "", addresses[0] ?? "");
  return {
    ...rest,
    names: [...new Set([...inCluster, ...clusterIps, ...onHost, ...given])],
    nodeName: node.name,
    peerHost: new URL(peers.url).hostname.replace(/^\[|\]$/g, ""),
    nodeAddresses: [...addresses, ...node.externalIps, "127.0.0.1"],
  };
}
