// The agent's network without its kubelet, as the node "here", for a test host: network-program.ts KUBECONFIG [FLAG=VALUE...]
import { agentConfigOf } from "../../internal/agent/config.ts";
import { checkNetworkHost, NodeNetwork } from "../../internal/agent/network.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { resolveServerConfig } from "../../internal/config/server-config.ts";
import { createLogger } from "../../internal/log/logger.ts";
import { Uplink } from "../../internal/net/uplink.ts";

const [kubeconfig = "", ...settings] = process.argv.slice(2);
const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());
checkNetworkHost();
const flags = Object.fromEntries(
  ["node-name=here", ...settings].map((it) => it.split("=")).map(([name, value]) => [name, [value]]),
);
const config = agentConfigOf(resolveServerConfig(flags, readHostFacts()));
const client = await connect(kubeconfig, { userAgent: "kube-proxy" });
const log = createLogger({ clock, write: (line) => process.stderr.write(line) });
await new NodeNetwork({ client, clock, log, config, uplink: new Uplink(config.addressChoice, config.ips) }).run(
  stop.signal,
);
process.exit();
