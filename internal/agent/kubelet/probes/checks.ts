import type { IncomingMessage } from "node:http";
import { connect } from "node:net";
import type { Container, HTTPGetAction, ProbeHandler } from "../../../api/generated/core-v1.ts";
import { KUBERNETES_VERSION } from "../../../api/version.ts";
import type { Clock } from "../../../clock/clock.ts";
import { hasCode, messageOf } from "../../../errors/inspect.ts";
import { hostAndPort } from "../../../net/ip.ts";
import type { Cri } from "../../runtime/cri.ts";
import { expandReferences } from "../spec/environment.ts";

/** A running container, as probes and hooks reach it. */
export interface Target {
  cri: Pick<Cri, "execSync">;
  clock: Clock;
  containerId: string;
  container: Container;
  podIp: string | undefined;
}

/** "unknown" says nothing of the container, as when the runtime is away, and counts neither way. */
export type Outcome = { result: "success" } | { result: "failure" | "unknown"; message: string };

const SUCCESS: Outcome = { result: "success" };
const MAX_OUTPUT_BYTES = 1024;
const MAX_BODY_BYTES = 10 * 1024;
const MAX_REDIRECTS = 10;
// The runtime enforces a command's time-out itself, and gets this long to say so.
const EXEC_SLACK_MS = 120_000;

/** Probes once. Rejects only when the signal aborts. */
export async function check(
  target: Target,
  handler: ProbeHandler,
  timeoutSeconds: number,
  signal: AbortSignal,
): Promise<Outcome> {
  const { exec, httpGet, tcpSocket, grpc } = handler;
  if (exec) {
    const literals = new Map((target.container.env ?? []).map(({ name, value = "" }) => [name, value]));
    return execute(
      target,
      (exec.command ?? []).map((word) => expandReferences(word, literals)),
      timeoutSeconds,
      signal,
    );
  }
  const limit = new AbortController();
  const giveUp = (): void => limit.abort();
  const cancelTimer = target.clock.after(timeoutSeconds * 1000, giveUp);
  signal.addEventListener("abort", giveUp);
  try {
    if (tcpSocket) await dial(hostOf(target, tcpSocket.host), portOf(target, tcpSocket.port), limit.signal);
    if (grpc) await askHealth(hostAndPort(hostOf(target, undefined), grpc.port), grpc.service ?? "", limit.signal);
    const status = httpGet && (await fetchStatus(target, httpGet, "kube-probe", limit.signal));
    if (status === undefined || (status >= 200 && status < 400)) return SUCCESS;
    return { result: "failure", message: `HTTP probe failed with statuscode: ${status}` };
  } catch (error) {
    signal.throwIfAborted();
    return {
      result: "failure",
      message: limit.signal.aborted ? `no answer within ${timeoutSeconds}s` : messageOf(error),
    };
  } finally {
    cancelTimer();
    signal.removeEventListener("abort", giveUp);
  }
}

/** A time-out of zero is none. */
export async function execute(
  { cri, containerId }: Target,
  cmd: string[],
  timeoutSeconds: number,
  signal: AbortSignal,
): Promise<Outcome> {
  const timeoutMs = timeoutSeconds === 0 ? Number.POSITIVE_INFINITY : timeoutSeconds * 1000 + EXEC_SLACK_MS;
  try {
    const { exitCode, stdout, stderr } = await cri.execSync(
      { containerId, cmd, timeout: BigInt(timeoutSeconds) },
      { signal, timeoutMs },
    );
    if (exitCode === 0) return SUCCESS;
    const output = Buffer.concat([stdout, stderr]).subarray(0, MAX_OUTPUT_BYTES).toString();
    return { result: "failure", message: output || `the command exited with ${exitCode}` };
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, "DeadlineExceeded"))
      return { result: "failure", message: `command timed out after ${timeoutSeconds}s` };
    return { result: "unknown", message: messageOf(error) };
  }
}

/** The status of a GET. It follows redirects on the same host only, and checks no certificate. */
export async function fetchStatus(
  target: Target,
  action: HTTPGetAction,
  agent: string,
  signal: AbortSignal,
): Promise<number> {
  const { scheme = "HTTP", host, port, path = "", httpHeaders = [] } = action;
  const stated = Map.groupBy(httpHeaders, ({ name }) => name.toLowerCase());
  const headers = {
    "user-agent": `${agent}/${KUBERNETES_VERSION.major}.${KUBERNETES_VERSION.minor}`,
    accept: "*/*",
    ...Object.fromEntries([...stated].map(([name, all]) => [name, all.map(({ value }) => value).join(", ")])),
  };
  const origin = `${scheme.toLowerCase()}://${hostAndPort(hostOf(target, host), portOf(target, port))}`;
  let url = new URL(path.startsWith("/") ? origin + path : `${origin}/${path}`);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const { statusCode = 0, headers: answered } = await get(url, headers, signal);
    const next =
      statusCode >= 300 && statusCode < 400 && answered.location ? new URL(answered.location, url) : undefined;
    if (next?.hostname !== url.hostname) return statusCode;
    url = next;
  }
  throw new Error(`stopped after ${MAX_REDIRECTS} redirects`);
}

async function get(url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<IncomingMessage> {
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  return new Promise((resolve, reject) => {
    // Small servers end their headers with a bare line feed, which upstream accepts.
    const options = { headers, signal, agent: false, rejectUnauthorized: false, insecureHTTPParser: true };
    const sent = request(url, options, (response) => {
      // Hanging up in mid-answer would fill the server's log with errors, but an endless answer must not hold us.
      let bytes = 0;
      response.on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > MAX_BODY_BYTES) response.destroy();
      });
      response.on("error", () => {}).on("close", () => (signal.aborted ? reject(signal.reason) : resolve(response)));
    });
    sent.on("error", reject).end();
  });
}

async function askHealth(address: string, service: string, signal: AbortSignal): Promise<void> {
  const [{ Channel }, { HEALTH }] = await Promise.all([
    import("../../../grpc/client.ts"),
    import("../../../grpc/generated/health.ts"),
  ]);
  using channel = new Channel(address);
  const { status } = await channel.clientOf(HEALTH).check({ service }, { signal, timeoutMs: Number.POSITIVE_INFINITY });
  if (status !== "SERVING") throw new Error(`service unhealthy (responded with "${status}")`);
}

function dial(host: string, port: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const socket = connect({ host, port, signal }, () => {
      socket.destroy();
      resolve();
    });
    socket.on("error", reject);
  });
}

function portOf({ container }: Target, port: number | string): number {
  const found = typeof port === "number" ? port : container.ports?.find(({ name }) => name === port)?.containerPort;
  if (found === undefined) throw new Error(`the container has no port named "${port}"`);
  return found;
}

function hostOf({ podIp }: Target, stated: string | undefined): string {
  const host = stated || podIp;
  if (!host) throw new Error("the pod has no address");
  return host;
}
