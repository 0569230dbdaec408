// The agent's network without its kubelet, for a test host: network-program.ts KUBECONFIG CONFIG_JSON
import { checkNetworkHost, runNetwork } from "../../internal/agent/network.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { createLogger } from "../../internal/log/logger.ts";

const [kubeconfig = "", config = ""] = process.argv.slice(2);
const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());
checkNetworkHost();
const client = await connect(kubeconfig, { userAgent: "kube-proxy" });
const log = createLogger({ clock, write: (line) => process.stderr.write(line) });
await runNetwork({ client, clock, log, config: JSON.parse(config) }, stop.signal);
process.exit();
