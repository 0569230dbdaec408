import { join } from "node:path";
import { isRecord } from "../../api/json.ts";
import type { NetworkConfig } from "../../config/network-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { Store } from "../../kine/store.ts";
import type { Logger } from "../../log/logger.ts";
import { cidrContains, formatCidr, parseCidr } from "../../net/ip.ts";

/** The settings that a cluster cannot change, as of a server's last good start. Without that record any will do. */

type Config = NetworkConfig & { dataDirectory: string };

interface Fixed {
  textOf(config: Config): string;
  /** The changes that do no harm. */
  allows(old: string, config: Config): boolean;
  why: string;
}

const FIXED: Record<string, Fixed> = {
  "cluster-cidr": {
    textOf: ({ clusterCidrs }) => clusterCidrs.map(formatCidr).join(),
    allows: (old, { clusterCidrs }) =>
      old.split(",").every((text) => {
        const range = parseCidr(text);
        return range && clusterCidrs.some((it) => cidrContains(it, range.ip) && it.prefixLength <= range.prefixLength);
      }),
    why: "nodes and pods keep their addresses, so the range can only grow",
  },
  "service-cidr": {
    textOf: ({ serviceCidrs }) => serviceCidrs.map(formatCidr).join(),
    allows: (old, { serviceCidrs }) => serviceCidrs.map(formatCidr)[0] === old,
    why: "Services keep their addresses; a further ServiceCIDR object gives room for more",
  },
  "cluster-domain": {
    textOf: ({ clusterDomain }) => clusterDomain,
    allows: () => false,
    why: "it is in the search path of every pod, and in the issuer of every service account's token",
  },
};

export async function checkFixedSettings(config: Config, store: Pick<Store, "currentRevision">): Promise<void> {
  const record = await readRecord(pathOf(config));
  for (const [name, { textOf, allows, why }] of Object.entries(FIXED)) {
    const old = record[name];
    if (typeof old !== "string" || old === textOf(config) || allows(old, config)) continue;
    // The record is of a cluster whose database has been removed.
    if ((await store.currentRevision()) === 1) return;
    throw new OperatorError(`--${name} cannot change from ${old} to ${textOf(config)}: ${why}`, {
      fix: `give --${name} ${old}; or, if nothing in the cluster uses that any more, remove ${pathOf(config)}`,
    });
  }
}

/** A full disk must not stop a start. */
export async function recordFixedSettings(config: Config, log: Logger): Promise<void> {
  const record = Object.fromEntries(Object.entries(FIXED).map(([name, { textOf }]) => [name, textOf(config)]));
  const [path, text] = [pathOf(config), `${JSON.stringify(record, null, 2)}\n`];
  try {
    if ((await readTextIfPresent(path)) !== text) await writeFileDurably(path, text, { mode: 0o600 });
  } catch (error) {
    log.warn("cannot record the cluster's networks", { path, error });
  }
}

function pathOf({ dataDirectory }: Config): string {
  return join(dataDirectory, "server/fixed-settings.json");
}

async function readRecord(path: string): Promise<Record<string, unknown>> {
  const text = await readTextIfPresent(path);
  try {
    const record: unknown = JSON.parse(text ?? "{}");
    return isRecord(record) ? record : {};
  } catch {
    return {};
  }
}
