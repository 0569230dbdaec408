import { readFileSync } from "node:fs";
import { BUSYBOX_IMAGE, NEXT_BUSYBOX_IMAGE } from "../../../images/busybox.ts";
import { NODE_IMAGE } from "../../../images/node.ts";
import { container as scriptContainer } from "../../support/pods.ts";

export const BUSYBOX = process.env.PROA_CONFORMANCE_BUSYBOX || BUSYBOX_IMAGE;
/** Another name, to roll a workload over to. */
export const NEXT_BUSYBOX = process.env.PROA_CONFORMANCE_NEXT_BUSYBOX || NEXT_BUSYBOX_IMAGE;
export const NODE = process.env.PROA_CONFORMANCE_NODE || NODE_IMAGE;

/** A container that runs a script. By default it waits, and ends at once when told to. */
export function container(name, script = "", rest = {}) {
  return scriptContainer(name, script, { image: BUSYBOX, ...rest });
}

/** A container that answers `/` with its pod's name. */
export function webContainer(name = "main", port = 80, rest = {}) {
  const script = `hostname >/tmp/index.html; trap 'exit 0' TERM; httpd -f -p ${port} -h /tmp & wait`;
  return container(name, script, { ports: [{ containerPort: port }], ...rest });
}

/** A container that runs a file of plain JavaScript, which imports only Node's own modules. Its arguments start at `process.argv[1]`. */
export function programContainer(name, url, args = [], rest = {}) {
  // Process 1 ignores a signal that it has no handler for.
  const source = `process.on("SIGTERM", () => process.listenerCount("SIGTERM") === 1 && process.exit());\n${readFileSync(url, "utf8")}`;
  const command = ["node", "--input-type=module", "--eval", source.split("$").join("$$"), "--", ...args];
  return { name, image: NODE, command, ...rest };
}

/** The template of a workload's pods. */
export function templateOf(labels = { app: "web" }, spec = {}) {
  return { metadata: { labels }, spec: { terminationGracePeriodSeconds: 2, containers: [container("main")], ...spec } };
}
