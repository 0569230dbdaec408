import { StatusError } from "../../api/status.ts";
import { type Exchange, sendJson, type Target } from "./exchange.ts";
import { serveLogs } from "./logs.ts";
import { serveAttach, serveExec, servePortForward } from "./streaming.ts";

interface Route {
  methods: string[];
  path: RegExp;
  serve(exchange: Exchange, target: Target): void | Promise<void>;
}

const POD = "(?<namespace>[^/]+)/(?<name>[^/]+)";
const UID = "(?:/(?<uid>[^/]+))?";
const CONTAINER = "(?<container>[^/]+)";

const ROUTES: Route[] = [
  { methods: ["GET", "HEAD"], path: /^\/healthz(\/ping)?$/, serve: serveHealth },
  { methods: ["GET"], path: /^\/pods\/?$/, serve: servePods },
  { methods: ["POST"], path: /^\/local-path$/, serve: serveLocalPath },
  monitoring(/^\/configz$/, "serveConfigz"),
  monitoring(/^\/stats\/summary$/, "serveSummary"),
  monitoring(/^\/metrics$/, "serveMetrics"),
  monitoring(/^\/metrics\/resource$/, "serveResourceMetrics"),
  monitoring(/^\/metrics\/cadvisor$/, "serveCadvisorMetrics"),
  monitoring(/^\/metrics\/probes$/, "serveProbeMetrics"),
  { methods: ["GET"], path: new RegExp(`^/containerLogs/${POD}/${CONTAINER}$`), serve: serveLogs },
  { methods: ["GET", "POST"], path: new RegExp(`^/exec/${POD}${UID}/${CONTAINER}$`), serve: serveExec },
  { methods: ["GET", "POST"], path: new RegExp(`^/attach/${POD}${UID}/${CONTAINER}$`), serve: serveAttach },
  { methods: ["GET", "POST"], path: new RegExp(`^/portForward/${POD}${UID}$`), serve: servePortForward },
];

export async function route(path: string, exchange: Exchange): Promise<void> {
  const found = ROUTES.find((candidate) => candidate.path.test(path));
  if (found === undefined) throw new StatusError(404, "NotFound", "404 page not found\n");
  if (!found.methods.includes(exchange.request.method ?? "")) {
    throw new StatusError(405, "MethodNotAllowed", "405: Method Not Allowed");
  }
  const { namespace = "", name = "", uid, container = "" } = found.path.exec(path)?.groups ?? {};
  await found.serve(exchange, { namespace, name, uid, container });
}

// A node that nobody monitors never loads that code.
function monitoring(path: RegExp, handler: keyof typeof import("./monitoring.ts")): Route {
  return { methods: ["GET"], path, serve: async (exchange) => (await import("./monitoring.ts"))[handler](exchange) };
}

async function serveLocalPath(exchange: Exchange): Promise<void> {
  await (await import("../local-path/serve.ts")).serveLocalPath(exchange);
}

function serveHealth({ response }: Exchange): void {
  response.writeHead(200, { "content-type": "text/plain; charset=utf-8" }).end("ok");
}

function servePods({ response, node }: Exchange): void {
  sendJson(response, { kind: "PodList", apiVersion: "v1", metadata: {}, items: node.pods.list() });
}
