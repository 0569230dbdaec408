import { CONFIG_MAPS, SECRETS } from "../../api/generated/core-v1.ts";
import type { Client } from "../../client/client.ts";
import { Flags, type FlagValues } from "../../config/flags.ts";
import { S3_FLAGS } from "../../config/snapshot-flags.ts";
import { isPem, readS3Config, type S3Config } from "../../config/snapshot-s3.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";

const namespace = "kube-system";
const CA = "etcd-s3-endpoint-ca";
const CA_NAME = "etcd-s3-endpoint-ca-name";

/** The Secret's keys are the flags' names. Its CA is PEM text, never a path: a Secret must not name the host's files. */
export async function readS3Secret(client: Client, name: string): Promise<S3Config> {
  try {
    const values: FlagValues<string> = {};
    for (const [key, encoded] of Object.entries((await client.get(SECRETS, { namespace, name })).data ?? {})) {
      if (!Object.hasOwn(S3_FLAGS, key) && key !== CA_NAME) throw new Error(`${key} is no setting`);
      const text = Buffer.from(encoded, "base64").toString().trim();
      if (text !== "") values[key] = [text];
    }
    const [caName] = values[CA_NAME] ?? [];
    const bundle = caName === undefined ? {} : (await client.get(CONFIG_MAPS, { namespace, name: caName })).data;
    const certificates = [...(values[CA] ?? []), ...Object.values(bundle ?? {})];
    if (!certificates.every(isPem)) throw new Error("its CA is not in PEM");
    return readS3Config(new Flags({ ...values, [CA]: certificates.length > 0 ? [certificates.join("\n")] : [] }), {});
  } catch (cause) {
    throw new OperatorError(`cannot use the Secret ${namespace}/${name}: ${messageOf(cause).split("\n")[0]}`, {
      fix: "make it with the names of the --etcd-s3-* flags as its keys",
      cause,
    });
  }
}
