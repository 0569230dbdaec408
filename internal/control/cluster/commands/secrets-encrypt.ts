import { setTimeout } from "node:timers/promises";
import { OperatorError } from "../../../errors/operator-error.ts";
import { renderTable } from "../../../log/table.ts";
import type { EncryptionStatus } from "../encryption/encryption-at-rest.ts";
import { ENCRYPTION_PATH, ROTATE_KEYS_PATH } from "./routes.ts";
import { callServer } from "./running-server.ts";

/** What `proa secrets-encrypt` does. Each returns what to print. */

const POLL_MS = 200;

export async function showEncryption(dataDirectory: string, output: string): Promise<string> {
  const status = await callServer<EncryptionStatus>(dataDirectory, "GET", ENCRYPTION_PATH);
  const isEnabled = status.rules.some(({ providers }) => providers[0]?.name !== undefined);
  const stage = status.isSettled ? "reencrypt_finished" : "reencrypt_active";
  const { file, failure, rules } = status;
  if (output === "json") return JSON.stringify({ enabled: isEnabled, stage, failure, file, rules }, null, 2);
  const rows = rules.flatMap(({ resources, providers }) =>
    providers.flatMap(({ type, name }, index) =>
      name ? [[index === 0 ? "*" : "", type, name, resources.join()]] : [],
    ),
  );
  return [
    `Encryption Status: ${isEnabled ? "Enabled" : "Disabled"}`,
    `Current Rotation Stage: ${stage}`,
    ...(failure === undefined ? [] : [`Last Failure: ${failure}`]),
    ...(rows.length === 0
      ? []
      : [`Configuration: ${file}`, "", renderTable([["ACTIVE", "TYPE", "NAME", "RESOURCES"], ...rows])]),
  ].join("\n");
}

/** The server does the work, so ending this command stops nothing. */
export async function rotateKeys(dataDirectory: string, report: (line: string) => void): Promise<string> {
  let status = await callServer<EncryptionStatus>(dataDirectory, "POST", ROTATE_KEYS_PATH);
  report(`new writes use the key ${status.rules[0]?.providers[0]?.name}; rewriting what is stored`);
  while (!status.isSettled) {
    if (status.failure !== undefined) {
      throw new OperatorError(`the rewriting has failed: ${status.failure}`, {
        fix: 'mend that; the old keys stay until the server has finished, which "proa secrets-encrypt status" shows',
      });
    }
    await setTimeout(POLL_MS);
    status = await callServer(dataDirectory, "GET", ENCRYPTION_PATH);
  }
  return "keys rotated: all is rewritten, and the old key is gone";
}
