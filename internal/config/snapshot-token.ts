import { parseJoinToken } from "../join/token.ts";
import { readSecret, type SecretSource } from "./secret-source.ts";

/** The part of a given token that opens snapshots. */
export async function readPassword(token: SecretSource | undefined): Promise<string | undefined> {
  return token && parseJoinToken(await readSecret(token), token.flag).secret;
}
