import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { formatTime } from "../../../api/time.ts";
import { readKubeconfig } from "../../../client/http/kubeconfig.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { type Findings, STATUS_TIMEOUT_MS, type StoreReport } from "../../../status/report.ts";
import { surveyCluster } from "../../../status/survey.ts";
import { Folder } from "../../backup/folder.ts";
import { ownKubeconfigPath } from "../admin-kubeconfig.ts";
import { STORE_PATH } from "./routes.ts";
import { callServer, NotRunningError } from "./running-server.ts";

/** The server's half of `proa status`. Of a server that is down, it tells what its files do. */
export async function serverFindings(
  dataDirectory: string,
  configuredSnapshots: string | undefined,
): Promise<Findings> {
  const findings: Findings = { role: "server", isRunning: true, problems: [] };
  try {
    findings.store = await callServer<StoreReport>(dataDirectory, "GET", STORE_PATH, STATUS_TIMEOUT_MS);
  } catch (error) {
    const [why = ""] = messageOf(error).split("\n");
    findings.isRunning = !(error instanceof NotRunningError);
    findings.problems.push(findings.isRunning ? `the store does not answer: ${why}` : why);
  }
  if (findings.isRunning) {
    const endpoint = await readKubeconfig(ownKubeconfigPath(dataDirectory));
    findings.server = endpoint.server;
    await surveyCluster(endpoint).then(
      (cluster) => Object.assign(findings, cluster),
      (error: unknown) => findings.problems.push(`cannot list nodes and pods: ${messageOf(error)}`),
    );
  }
  const database = join(dataDirectory, "server/db/state.db");
  if (findings.store === undefined && existsSync(database)) findings.databaseBytes = statSync(database).size;
  const folder = findings.store?.snapshotDirectory ?? configuredSnapshots ?? join(dataDirectory, "server/db/snapshots");
  const last = (await new Folder(folder, 0).list()).at(-1);
  findings.lastSnapshot = last
    ? { name: last.name, sizeBytes: last.sizeBytes, created: formatTime(last.createdMs) }
    : null;
  return findings;
}
