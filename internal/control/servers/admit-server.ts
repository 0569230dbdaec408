import { isRecord } from "../../api/json.ts";
import { badRequestError, StatusError } from "../../api/status.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { ServerJoinAnswer } from "../../join/protocol.ts";
import type { Backend } from "../../kine/backend.ts";
import { readClusterKeys, sealClusterKeys } from "../../kine/snapshot/cluster-keys.ts";
import { mismatchOf, type SharedSettings, sharedSettingsOf } from "./shared-settings.ts";

/** Answers a further server that has shown the server's token. `raft` is unset where the store is not replicated. */
export async function admitServer(
  { config, directory, raft }: { config: ServerConfig; directory: string; raft: Backend | undefined },
  { body, password }: { body: unknown; password: string },
): Promise<ServerJoinAnswer> {
  const settings = isRecord(body) ? body.settings : undefined;
  if (!isRecord(settings) || Object.values(settings).some((value) => typeof value !== "string")) {
    throw badRequestError("settings must hold the joining server's, as text");
  }
  const refusal = raft
    ? mismatchOf(settings as SharedSettings, sharedSettingsOf(config), config.node.name)
    : aloneError(config);
  if (refusal !== undefined) throw new StatusError(409, "Conflict", refusal.message);
  const members = (await raft?.maintenance.members()) ?? [];
  return {
    keys: (await sealClusterKeys(await readClusterKeys(directory), password)).toString("base64"),
    peerUrls: members.flatMap(({ peerUrls }) => peerUrls),
  };
}

function aloneError({ store }: ServerConfig): OperatorError {
  return store.datastore === undefined
    ? new OperatorError("it is a single server", { fix: "restart it with --cluster-init, which keeps its data" })
    : new OperatorError("it keeps its data in a datastore", { fix: "give this server the same --datastore-endpoint" });
}
