import { type Encryption, isSealed } from "../../encryption/encryption.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { keyToText } from "../keys.ts";
import type { KeyValue } from "../store.ts";

export interface Resealing {
  /** Undefined if no keys for the source are known. */
  source: Encryption | undefined;
  target: Encryption | undefined;
}

const OBJECT_STARTS = [Buffer.from("k8s\0"), Buffer.from('{"')];

/** The entry as the target would have written it. Throws if the source's keys do not open it. */
export function reseal(entry: KeyValue, { source, target }: Resealing): KeyValue {
  const plain = isSealed(entry.value) ? open(entry, source) : entry.value;
  return { ...entry, value: target?.seal(entry.key, plain) ?? plain };
}

function open({ key, value }: KeyValue, source: Encryption | undefined): Uint8Array {
  let cause: unknown;
  try {
    const plain = source?.open(key, value).value;
    // CBC has no tag, and now and then a wrong key gives bytes with good padding.
    if (plain && OBJECT_STARTS.some((start) => start.equals(plain.subarray(0, start.length)))) return plain;
  } catch (error) {
    cause = error;
  }
  const [, , cipher, , name] = Buffer.from(value.subarray(0, 256)).toString().split(":");
  const which = JSON.stringify(`${cipher} ${name}`);
  throw new OperatorError(`${JSON.stringify(keyToText(key))} is encrypted with the key ${which}, which proa lacks`, {
    fix:
      "name the source's EncryptionConfiguration with --from-encryption-config; " +
      "if its provider is neither aescbc nor aesgcm, have the source rewrite its Secrets with one of those",
    cause,
  });
}
