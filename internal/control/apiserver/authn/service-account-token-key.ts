import { createHash, createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { isRecord, type JsonObject } from "../../../api/json.ts";
import type { Cluster } from "../cluster.ts";

/** For `cluster.shared`. */
export const tokenKeyOf = ({ settings }: Cluster): TokenKey => new TokenKey(settings.credentials.serviceAccountKey);

const CURVE_ALGORITHMS: Record<string, string> = { prime256v1: "ES256", secp384r1: "ES384", secp521r1: "ES512" };

/** The key that signs service-account tokens: RSA or ECDSA, in PEM. */
export class TokenKey {
  readonly #privateKey: KeyObject;
  readonly #publicKey: KeyObject;
  readonly #header: { alg: string; kid: string };

  constructor(pem: string) {
    this.#privateKey = createPrivateKey(pem);
    this.#publicKey = createPublicKey(this.#privateKey);
    const der = this.#publicKey.export({ type: "spki", format: "der" });
    this.#header = {
      alg: CURVE_ALGORITHMS[this.#publicKey.asymmetricKeyDetails?.namedCurve ?? ""] ?? "RS256",
      kid: createHash("sha256").update(der).digest("base64url"),
    };
  }

  async sign(claims: object): Promise<string> {
    const { CompactSign } = await import("jose/jws/compact/sign");
    const payload = Buffer.from(JSON.stringify(claims));
    return new CompactSign(payload).setProtectedHeader(this.#header).sign(this.#privateKey);
  }

  /** The token's claims if this key signed it. What they say is for the caller to check. */
  async verify(token: string): Promise<JsonObject | undefined> {
    const { compactVerify } = await import("jose/jws/compact/verify");
    try {
      const { payload } = await compactVerify(token, this.#publicKey, { algorithms: [this.#header.alg] });
      const claims: unknown = JSON.parse(Buffer.from(payload).toString());
      return isRecord(claims) ? claims : undefined;
    } catch {
      return undefined;
    }
  }
}
