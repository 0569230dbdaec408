import { createHash, createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { isRecord, type JsonObject } from "../../../api/json.ts";
import type { Cluster } from "../cluster.ts";

/** For `cluster.shared`. */
export const tokenKeyOf = ({ settings, authentication }: Cluster): TokenKey =>
  new TokenKey(settings.credentials.serviceAccountKey, authentication.formerKeys);

const CURVE_ALGORITHMS: Record<string, string> = { prime256v1: "ES256", secp384r1: "ES384", secp521r1: "ES512" };

/** The key that signs service-account tokens: RSA or ECDSA, in PEM. `formerKeys` only verify. */
export class TokenKey {
  readonly #privateKey: KeyObject;
  readonly #publicKeys: KeyObject[];

  constructor(pem: string, formerKeys: readonly KeyObject[] = []) {
    this.#privateKey = createPrivateKey(pem);
    const own = createPublicKey(this.#privateKey);
    this.#publicKeys = [own, ...formerKeys.filter((key) => !key.equals(own))];
  }

  /** As JSON Web Keys. */
  get publicKeys(): { alg: string }[] {
    return this.#publicKeys.map((key) => ({ use: "sig", ...key.export({ format: "jwk" }), ...headerOf(key) }));
  }

  async sign(claims: object): Promise<string> {
    const { CompactSign } = await import("jose/jws/compact/sign");
    const header = headerOf(createPublicKey(this.#privateKey));
    return new CompactSign(Buffer.from(JSON.stringify(claims))).setProtectedHeader(header).sign(this.#privateKey);
  }

  /** The token's claims if one of the keys signed it. What they say is for the caller to check. */
  async verify(token: string): Promise<JsonObject | undefined> {
    const { compactVerify } = await import("jose/jws/compact/verify");
    for (const key of this.#publicKeys) {
      try {
        const { payload } = await compactVerify(token, key, { algorithms: [algorithmOf(key)] });
        const claims: unknown = JSON.parse(Buffer.from(payload).toString());
        if (isRecord(claims)) return claims;
      } catch {
        // Another key may have signed it.
      }
    }
    return undefined;
  }
}

function algorithmOf(key: KeyObject): string {
  return CURVE_ALGORITHMS[key.asymmetricKeyDetails?.namedCurve ?? ""] ?? "RS256";
}

function headerOf(publicKey: KeyObject): { alg: string; kid: string } {
  const der = publicKey.export({ type: "spki", format: "der" });
  return { alg: algorithmOf(publicKey), kid: createHash("sha256").update(der).digest("base64url") };
}
