import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { messageOf } from "../errors/inspect.ts";
import { readTextIfPresent } from "../files/read.ts";
import type { Findings } from "../status/report.ts";
import { surveyCluster } from "../status/survey.ts";
import { isHostClaimed } from "./host/claim.ts";
import { identityPath, readIdentity } from "./join/identity.ts";
import { endpointOf } from "./join/join.ts";

const SERVER_NOTE = "agent/server-url";

/** The command cannot see the agent's flags or variables. A full disk must not stop a start. */
export async function noteServer(dataDirectory: string, server: string): Promise<void> {
  await writeFile(resolve(dataDirectory, SERVER_NOTE), `${server}\n`, { mode: 0o600 }).catch(() => {});
}

/** The agent's half of `proa status`: its own Node and pods, which is all that its credentials may see. */
export async function agentFindings(dataDirectory: string, configuredServer: string | undefined): Promise<Findings> {
  const isRunning = isHostClaimed();
  const findings: Findings = { role: "agent", isRunning, problems: isRunning ? [] : ["the agent is not running"] };
  const identity = await readIdentity(identityPath(dataDirectory));
  const texts = await Promise.all(
    [SERVER_NOTE, "agent/servers"].map((it) => readTextIfPresent(resolve(dataDirectory, it))),
  );
  const known = texts.flatMap((text) => text?.split("\n") ?? []);
  const servers = [...new Set([...known, configuredServer ?? ""])].filter((url) => URL.canParse(url));
  if (identity === undefined || servers.length === 0) {
    return {
      ...findings,
      problems: [...findings.problems, `${dataDirectory} shows no cluster that this node has joined`],
    };
  }
  const ask = async (server: string) => {
    const cluster = await surveyCluster(endpointOf(server, identity, "kubelet"), identity.nodeName).catch((cause) => {
      throw new Error(`the server at ${server} does not answer: ${messageOf(cause)}`);
    });
    return { server, ...cluster };
  };
  return await Promise.any(servers.map(ask)).then(
    (answer) => ({ ...findings, ...answer }),
    ({ errors }: AggregateError) => ({ ...findings, problems: [...findings.problems, ...errors.map(messageOf)] }),
  );
}
