import { type Clock, sleep } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { UPLINK_PERIOD_MS, Uplink } from "../../net/uplink.ts";
import type { ApiServer } from "../apiserver/server.ts";

/** Keeps the Service `kubernetes` leading to this server when the host's address changes. */
export async function followHostAddress(
  { config, api, clock, log }: { config: ServerConfig; api: Pick<ApiServer, "advertise">; clock: Clock; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  if (!config.advertisesNode || config.node.addressChoice.given.length > 0) return;
  const uplink = new Uplink(config.node.addressChoice, config.node.ips);
  for (let advertised = config.advertise.address; ; ) {
    await sleep(clock, UPLINK_PERIOD_MS, signal);
    uplink.refresh();
    if (uplink.address === advertised) continue;
    advertised = uplink.address;
    await retry(() => api.advertise(advertised), { failure: "cannot advertise the new address", clock, log, signal });
    log.info("the host's address has changed", { address: advertised });
  }
}
