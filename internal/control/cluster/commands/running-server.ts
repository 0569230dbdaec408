import { access } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { dialEndpoint } from "../../../client/http/connections.ts";
import { readKubeconfig } from "../../../client/http/kubeconfig.ts";
import { hasCode, messageOf } from "../../../errors/inspect.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { send } from "../../../streams/upgrade.ts";
import { ownKubeconfigPath } from "../admin-kubeconfig.ts";

export class NotRunningError extends OperatorError {}

const TIMEOUT_MS = 70_000;

/** One call, as the administrator, to the server that runs on this data directory. */
export async function callServer<T>(
  dataDirectory: string,
  method: "GET" | "POST",
  path: string,
  timeoutMs = TIMEOUT_MS,
): Promise<T> {
  const kubeconfig = ownKubeconfigPath(dataDirectory);
  await access(kubeconfig).catch((cause: unknown) => {
    const fix = hasCode(cause, "EACCES") ? "run this as root" : "start it, or name its folder with --data-dir";
    throw new NotRunningError(`cannot find a server in ${dataDirectory}: ${messageOf(cause)}`, { fix, cause });
  });
  const endpoint = await readKubeconfig(kubeconfig);
  const { response } = await send({
    method,
    path,
    headers: { host: new URL(endpoint.server).host },
    createConnection: () => dialEndpoint(endpoint, { ALPNProtocols: ["http/1.1"] }),
    signal: AbortSignal.timeout(timeoutMs),
  }).catch((cause: unknown) => {
    const problem = `the server at ${endpoint.server} does not answer: ${messageOf(cause)}`;
    throw new NotRunningError(problem, { fix: "start it, and run this again", cause });
  });
  const answer = JSON.parse(await text(response));
  if (response.statusCode === 200) return answer;
  const [problem = "", fix = "see the server's log"] = String(answer.message).split("\n  fix: ");
  throw new OperatorError(problem, { fix });
}
