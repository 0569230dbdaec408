import { type Clock, sleep } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { movePeers } from "../../config/store-settings.ts";
import type { RaftBackend } from "../../kine/raft/open.ts";
import { abortable, retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { UPLINK_PERIOD_MS, Uplink } from "../../net/uplink.ts";
import type { CertificateKeeper } from "./certificate-keeper.ts";

interface AddressDeps {
  config: ServerConfig;
  uplink?: Uplink;
  advertise(address: string): Promise<void>;
  keeper: CertificateKeeper;
  raft: RaftBackend | undefined;
  clock: Clock;
  log: Logger;
}

/** Keeps the certificates, the store's member and the Service `kubernetes` right when the host's address changes. */
export async function followHostAddress(
  { config, uplink: shared, advertise, keeper, raft, clock, log }: AddressDeps,
  signal: AbortSignal,
): Promise<void> {
  if (config.node.addressChoice.given.length > 0) return;
  const uplink = shared ?? new Uplink(config.node.addressChoice, config.node.ips);
  let onChange = (): void => {};
  uplink.subscribe(() => onChange());
  // A server with no agent starts no program to hear of changes: it may have neither root nor `ip`.
  const nextChange = (): Promise<void> =>
    shared
      ? abortable(new Promise((resolve) => (onChange = resolve)), signal)
      : sleep(clock, UPLINK_PERIOD_MS, signal).then(() => uplink.refresh());
  let [peers, known] = [config.store.peers, config.node.ips.join()];
  // The store comes before what is written to it, and the address may change again while that fails.
  const follow = async (): Promise<void> => {
    if (!shared) uplink.refresh();
    const { address, addresses } = uplink;
    await keeper.refresh(addresses);
    const next = movePeers(config.store.peers, config.node.ips[0] ?? "", address);
    if (next.url !== peers.url || next.listenAddress !== peers.listenAddress) {
      // After a move that fails it listens nowhere, so even the old address takes another.
      peers = { url: "", listenAddress: "" };
      await raft?.move(next.url, next.listenAddress);
      peers = next;
    }
    if (config.advertisesNode) await advertise(address);
    known = addresses.join();
    log.info("the host's address has changed", { address });
  };
  for (;;) {
    while (uplink.addresses.join() === known) await nextChange();
    await retry(follow, { failure: "cannot take up the host's new address", clock, log, signal });
  }
}
