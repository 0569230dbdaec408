import { createCipheriv, createDecipheriv, randomBytes, scrypt } from "node:crypto";

const VERSION = 1;
const SALT_BYTES = 16;
const NONCE_BYTES = 12;
export const TAG_BYTES = 16;
export const KEY_BYTES = 32;

// An operator may choose a short token, so each guess must be slow. A run holds 32 MiB.
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 1024 * 1024 };

export interface Sealing {
  /** The token's secret part: see `parseJoinToken`. */
  password: string;
  /** What the sealed bytes belong to. They open with no other. */
  context: Uint8Array;
}

/** A version byte, a salt, a nonce, and then the text under AES-256-GCM with a key that scrypt derives. */
export async function sealWithPassword(plain: Uint8Array, { password, context }: Sealing): Promise<Buffer> {
  const [salt, nonce] = [randomBytes(SALT_BYTES), randomBytes(NONCE_BYTES)];
  const key = await deriveKey(password, salt);
  return Buffer.concat([Buffer.of(VERSION), salt, nonce, encrypt(plain, { key, nonce, context })]);
}

/** Resolves to undefined if the password is wrong, or the bytes or their context have been changed. */
export async function openWithPassword(sealed: Buffer, { password, context }: Sealing): Promise<Buffer | undefined> {
  const [nonceAt, textAt] = [1 + SALT_BYTES, 1 + SALT_BYTES + NONCE_BYTES];
  if (sealed[0] !== VERSION || sealed.length < textAt) return undefined;
  const key = await deriveKey(password, sealed.subarray(1, nonceAt));
  return decrypt(sealed.subarray(textAt), { key, nonce: sealed.subarray(nonceAt, textAt), context });
}

export type Cipher = Record<"key" | "nonce" | "context", Uint8Array>;

export function encrypt(plain: Uint8Array, { key, nonce, context }: Cipher): Buffer {
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(context);
  return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

export function decrypt(sealed: Buffer, { key, nonce, context }: Cipher): Buffer | undefined {
  if (sealed.length < TAG_BYTES) return undefined;
  const decipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES });
  decipher.setAAD(context).setAuthTag(sealed.subarray(-TAG_BYTES));
  const plain = decipher.update(sealed.subarray(0, -TAG_BYTES));
  try {
    decipher.final();
    return plain;
  } catch {
    return undefined;
  }
}

function deriveKey(password: string, salt: Uint8Array): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    scrypt(password, salt, KEY_BYTES, SCRYPT, (error, key) => (error === null ? resolve(key) : reject(error))),
  );
}
