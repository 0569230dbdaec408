import type { CommandRoute } from "../../apiserver/routes/routes.ts";
import type { CertificateKeeper } from "../certificate-keeper.ts";
import type { EncryptionAtRest } from "../encryption/encryption-at-rest.ts";

export const ENCRYPTION_PATH = "/proa/v1/encryption";
export const ROTATE_KEYS_PATH = "/proa/v1/encryption/rotate";
export const STORE_PATH = "/proa/v1/store";
export const RELOAD_CERTIFICATES_PATH = "/proa/v1/certificates/reload";

/** The server's half of `proa status`, `proa secrets-encrypt` and `proa certificate`. */
export function commandRoutes(
  encryption: EncryptionAtRest,
  keeper: CertificateKeeper,
  describeStore: CommandRoute["run"],
): CommandRoute[] {
  return [
    { method: "GET", path: STORE_PATH, run: describeStore },
    { method: "GET", path: ENCRYPTION_PATH, run: async () => encryption.status() },
    { method: "POST", path: ROTATE_KEYS_PATH, run: () => encryption.rotate() },
    { method: "POST", path: RELOAD_CERTIFICATES_PATH, run: () => keeper.refresh().then(() => ({})) },
  ];
}
